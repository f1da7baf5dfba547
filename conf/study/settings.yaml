title: The settings of delayed feedback
question: Does each setting's learner meet its theorem, and grow no faster than its own order?
losses: gap
arms: 10
horizon: [16384, 65536, 262144, 1048576, 4194304]
seeds: 32
budget: 30
grids:
  - name: fixed_delay
    learner: fixed_delay_exp3
    delays: fixed
    delays.d: 20
    orders: {fixed_delay_order: d_max + sqrt((K + d_max)*T*ln(K))}
  - name: known_at_action
    learner: skipper_doubling
    delays: geometric
    delays.d: 20
    orders: {action_time_order: oracle_rate}
  - name: known_at_observation
    learner: skipper
    delays: geometric
    delays.d: 20
    orders: {observation_time_order: sqrt((K*T + D)*ln(K))}
  - name: anonymous
    learner: anonymous
    learner.regulariser: [exp3, tsallis]
    delays: fixed
    delays.d: 20
    orders: {anonymous_order: sqrt((d_max + 1)*K*T*ln(K))}
  - name: arm_without_round
    learner: dexp3
    delays: uniform
    delays.d: 20
    orders: {unstamped_order: sqrt(K*d_max*(T + D))}
  - name: full_information
    learner: delayed_hedge
    delays: geometric
    delays.d: 20
    orders: {full_information_order: sqrt((T + D)*ln(K))}
