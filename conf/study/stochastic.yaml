title: Stochastic losses with delayed feedback
question: Is pseudo-regret still logarithmic under delay, and which delays break which learner?

losses: iid
seeds: 64
budget: 30
grids:
  - name: growth
    learner: [delayed_ucb, qpm_d]
    losses.means: [[0.7, 0.5, 0.3, 0.5, 0.7]]
    delays: fixed
    delays.d: 100
    horizon: [16384, 131072, 1048576]

  - name: adversarial
    learner: delayed_exp3
    losses.means: [[0.7, 0.5, 0.3, 0.5, 0.7]]
    delays: fixed
    delays.d: 100
    horizon: [16384, 131072, 1048576]
    seeds: 32
    orders: {gap_order: sum(ln(T)/Delta + Delta*d)}
    expect: violated

  - name: laws
    learner: [delayed_ucb, thompson, elimination]
    losses.means: [[0.7, 0.5, 0.3, 0.5, 0.7]]
    delays: [geometric, power]
    delays.d: 200
    delays.alpha: 0.5 # no mean
    horizon: 50000

  # The better arm's wins and the worse arm's losses are the ones that come late.
  - name: misleading
    learner: opse
    losses.means: [[0.6, 0.4]]
    delays: by_loss
    delays.low: [[0, 1000]]
    delays.high: [[1000, 0]]
    horizon: 100000

  - name: misled
    learner: elimination
    losses.means: [[0.6, 0.4]]
    delays: by_loss
    delays.low: [[0, 1000]]
    delays.high: [[1000, 0]]
    horizon: 100000
    claims: {elimination_bound: sum(48*ln(T)/Delta + 3.5*Delta) + ln(K)*Delta_max*quantile(1) + 4*K/T}
    expect: violated

  - name: random_means
    learner: [delayed_ucb, thompson]
    losses: random_means
    arms: 5
    delays: fixed
    delays.d: 100
    horizon: 4096
    instances: 32
    seeds: 8

  - name: prior
    learner: thompson
    losses: random_means
    arms: 5
    delays: none
    horizon: 4096
    instances: 640
    seeds: 2
    claims:
      bayesian: {formula: sqrt(K*T*ln(K)/2), average: true}

ledger:
  - name: fixed_delay
    claim: Delayed UCB and QPM-D meet their bound
    formula: \bar R_T \leq \sum_i (8\ln T/\Delta_i + 3.5\Delta_i + \Delta_i G_i)
    grids: [growth]
    checks:
      - {check: bound, of: theorem}

  - name: logarithmic
    claim: The pseudo-regret of Delayed UCB and QPM-D grows like ln T
    formula: \bar R_T = O(\ln T)
    grids: [growth]
    checks:
      - {check: tracks, of: ln(T)}

  - name: exp3
    claim: Delayed Exp3's pseudo-regret grows like ln T
    formula: \bar R_T = O(\sum_i (\ln T/\Delta_i + \Delta_i d))
    expect: violated
    grids: [adversarial]
    checks:
      - {check: tracks, of: gap_order}

  - name: laws
    claim: Delayed UCB and elimination meet their bounds on random delays, even with no mean
    grids: [laws]
    where: {learner: [delayed_ucb, elimination]}
    checks:
      - {check: bound, of: theorem}

  - name: thompson
    claim: Thompson sampling has the least pseudo-regret on random delays
    note: It may lie below Lai and Robbins's curve, which is a limit and not a floor.
    grids: [laws]
    checks:
      - {check: wins, learner: thompson}

  - name: opse
    claim: OPSE meets its bound when the delay depends on the loss
    grids: [misleading]
    checks:
      - {check: bound, of: theorem}

  - name: elimination
    claim: Elimination meets its bound when the delay depends on the loss
    formula: \bar R_T \leq \sum_i (48\ln T/\Delta_i + 3.5\Delta_i) + \Delta_{\max}\,d(1)\ln K + 4K/T
    note: The better arm's wins and the worse arm's losses come 1,000 rounds late, so it discards the better arm.
    expect: violated
    grids: [misled]
    checks:
      - {check: bound, of: elimination_bound}

  - name: bayesian
    claim: With means drawn from its own prior and no delay, Thompson sampling meets a gap-free bound on average
    formula: E\,\bar R_T \leq \sqrt{KT\ln K/2}
    grids: [prior]
    checks:
      - {check: bound, of: bayesian}

  - name: average
    claim: On average over random means, no learner escapes d + 1 rounds of blind play, and Thompson wins
    formula: \bar R_T \geq (d + 1)\sum_i \Delta_i/K
    grids: [random_means]
    checks:
      - {check: average, at_least: (d + 1)*sum(Delta)/K}
      - {check: wins, learner: thompson}
