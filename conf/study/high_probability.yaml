title: Bounds that hold with high probability
question: Do nearly all runs stay within the bound, and not only their mean?

seeds: 256
budget: 30
arms: 5
horizon: 100000
grids:
  - name: prompt
    learner: exp3_ix
    losses: gap
    losses.gap: 0.4
    delays: none

  - name: delayed
    learner: dada_exp3_ix
    losses: gap
    losses.gap: 0.4
    delays: fixed
    delays.d: 20

  - name: reactive
    learner: dada_exp3_ix
    losses: reactive
    losses.base: [[0.9, 0.9, 0.1, 0.9, 0.9]]
    delays: fixed
    delays.d: 5
    seeds: 128

  - name: tail
    learner: exp3
    losses: switching
    losses.phase: 4000
    delays: none
    arms: 2
    horizon: 20000
    seeds: 4096
    claims:
      nearly_always: {formula: sqrt(2*K*T*ln(K)), probability: 0.99}
    expect: violated

  - name: tamed
    learner: exp3_ix
    losses: switching
    losses.phase: 4000
    delays: none
    arms: 2
    horizon: 20000
    seeds: 1024
    claims:
      nearly_always: {formula: sqrt(2*K*T*ln(K)), probability: 0.99}

ledger:
  - name: exp3_ix
    claim: Exp3-IX meets its bound in 95% of runs
    formula: R \leq 4\sqrt{KT\ln K} + (2\sqrt{KT/\ln K} + 1)\ln(2/\delta)
    grids: [prompt]
    checks:
      - {check: bound, of: theorem}

  - name: delayed
    claim: DAda-Exp3-IX meets its bound in 95% of runs, under delay and against an adversary that reacts
    grids: [delayed, reactive]
    checks:
      - {check: bound, of: theorem}

  - name: mean
    claim: Exp3 meets its bound on the mean when the best arm switches
    formula: E\,R \leq \sqrt{2KT\ln K}
    note: Its mean regret is negative here, as is that of any learner that follows the switches.
    grids: [tail]
    checks:
      - {check: bound, of: theorem}

  - name: tail
    claim: Exp3 meets the same bound in 99% of runs
    formula: P(R \leq \sqrt{2KT\ln K}) \geq 0.99
    note: One loss on an unlikely arm gives a huge estimate, and that arm is then shunned when it is the best.
    expect: violated
    grids: [tail]
    checks:
      - {check: bound, of: nearly_always}

  - name: tamed
    claim: Exp3-IX meets that bound in 99% of runs on the same game
    formula: P(R \leq \sqrt{2KT\ln K}) \geq 0.99
    note: This compares two learners on one game. It is no theorem.
    grids: [tamed]
    checks:
      - {check: bound, of: nearly_always}
