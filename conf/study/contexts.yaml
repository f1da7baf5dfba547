title: Contexts with delayed feedback
question: Does Exp4 meet its bound under delay, and does Arya and Yang's Figure 1 come out again?

arms: 3
seeds: 128
budget: 30
grids:
  - name: policies
    learner: exp4
    losses: policies
    losses.contexts: 3
    delays: fixed
    delays.d: 20
    horizon: [8192, 32768, 131072]
    seeds: 32
    orders: {exp4_order: sqrt((K*T + D)*contexts*ln(K))} # there are K^contexts policies

  - name: blind
    learner: delayed_exp3
    losses: policies
    losses.contexts: 3
    delays: fixed
    delays.d: 20
    horizon: 32768
    seeds: 32
    claims: {exp4_bound: 2*sqrt((K*T/2 + D)*contexts*ln(K))}
    expect: violated

  - name: figure
    learner: histogram
    learner.split: true
    learner.explore_decay: [0.25, 0.16666666666666666]
    learner.bins: [power, log]
    losses: arya_yang
    delays: arya_yang
    delays.case: [0, 1, 2, 3, 4]
    horizon: 10000

  - name: as_written
    learner: histogram
    learner.split: false
    losses: arya_yang
    delays: arya_yang
    delays.case: [0, 1, 2, 3, 4]
    horizon: 10000
    seeds: 32

ledger:
  - name: exp4
    claim: Exp4 meets its bound against the best policy
    formula: R_T \leq 2\sqrt{(KT/2 + D)\ln M}
    grids: [policies]
    checks:
      - {check: bound, of: theorem}

  - name: exp4_order
    claim: Exp4's regret has the order of its bound
    formula: R_T = O(\sqrt{(KT + D)\ln M})
    grids: [policies]
    checks:
      - {check: tracks, of: exp4_order}

  - name: blind
    claim: Delayed Exp3, which ignores the context, meets Exp4's bound
    formula: R_T \leq 2\sqrt{(KT/2 + D)\ln M}
    expect: violated
    grids: [blind]
    checks:
      - {check: bound, of: exp4_bound}

  - name: arya_yang
    claim: The twenty curves of Arya and Yang's Figure 1 end where single runs of ours do
    note: >-
      The published values are read from the figure, as regret per round at T = 10,000. They come out
      only if the arms that are not greedy split the exploration probability between them.
    grids: [figure]
    against: delays.case
    checks:
      - check: published
        where: {learner.explore_decay: 0.25, learner.bins: power}
        values: &first_curves {0: 0.0427*T, 1: 0.0505*T, 2: 0.0544*T, 3: 0.0519*T, 4: 0.0692*T}
        within: 3
      - check: published
        where: {learner.explore_decay: 0.25, learner.bins: log}
        values: {0: 0.0532*T, 1: 0.0566*T, 2: 0.0607*T, 3: 0.0593*T, 4: 0.0914*T}
        within: 3
      - check: published
        where: {learner.explore_decay: 0.16666666666666666, learner.bins: power}
        values: {0: 0.0756*T, 1: 0.0794*T, 2: 0.0798*T, 3: 0.0836*T, 4: 0.0900*T}
        within: 3
      - check: published
        where: {learner.explore_decay: 0.16666666666666666, learner.bins: log}
        values: {0: 0.0861*T, 1: 0.0821*T, 2: 0.0851*T, 3: 0.0897*T, 4: 0.1200*T}
        within: 3

  - name: as_written
    claim: The rule as the paper's text gives it yields the same figure
    note: Here each arm that is not greedy has the whole exploration probability.
    expect: violated
    grids: [as_written]
    against: delays.case
    checks:
      - {check: published, values: *first_curves, within: 3}
