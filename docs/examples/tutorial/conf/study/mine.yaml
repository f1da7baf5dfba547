title: My learner on batched feedback
grids:
  - learner: [fast, skipper]
    delays: batched
    delays.period: [10, 100]
    horizon: [1e4, 1e5, 1e6]
    claims: {my_bound: 2*sqrt((K*T/2 + D)*ln(K))}
