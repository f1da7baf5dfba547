title: Nonstochastic bandits with unrestricted delays, in brief
question: Do the bounds of Delayed Exp3 and Skipper hold on short games?
seeds: 32
arms: 10
losses: gap
grids:
  - name: horizons
    learner: [delayed_exp3, skipper, skipper_doubling]
    delays: [none, fixed, separation]
    horizon: [4096, 16384, 65536]
