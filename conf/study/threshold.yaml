title: Skipper's threshold
question: How does Skipper's regret depend on beta, and is the bound least where the regret is?
grids:
  - name: threshold
    learner: skipper
    learner.beta: [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 4096, 16384]
    losses: bernoulli
    delays: [pareto, spikes]
    delays.d: 10
    arms: 10
    horizon: 262144
