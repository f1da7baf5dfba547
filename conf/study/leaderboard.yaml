title: Leaderboard
question: Which learner has the least regret on the same draws, as theory tunes it and at its best rate?
learner:
  - uniform
  - exp3
  - delayed_exp3
  - skipper
  - skipper_doubling
  - fixed_delay_exp3
  - anonymous
  - dexp3
  - dada_exp3
  - dada_exp3_skipping
  - zimmert_seldin
  - zimmert_seldin_skipping
  - bold
  - delayed_hedge
  - delayed_ucb
# Half of the seeds choose the best multiple of theory's rate, and the other half measure it.
learner.scale: [0.25, 1, 4, 16, 64, 256, 1024]
horizon: 32768
seeds: 64
budget: 30
grids:
  - name: families
    losses: [bernoulli, switching, hidden_arm]
    losses.gap: 0.2
    delays: [fixed, pareto, spikes, separation]
    arms: 10

  # The best arm changes about when news of it comes, which punishes whoever follows the leader.
  - name: adversary
    losses: switching
    losses.phase: 200
    delays: [fixed, geometric]
    delays.d: 100
    arms: 2
