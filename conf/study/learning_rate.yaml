title: The learning rate
question: How far is theory's rate from the best one, and at which rate does delay start to hurt?
grids:
  - name: learning_rate
    learner: delayed_exp3
    learner.cap: none
    learner.eta: [0.00003, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1]
    losses: [bernoulli, switching]
    delays: fixed
    delays.d: [0, 256]
    arms: 2
    horizon: 65536
