title: Nonstochastic bandits with unrestricted delays, in brief
question: Do the bounds of Delayed Exp3 and Skipper hold on short games?

seeds: 32
budget: 5
arms: 10
losses: gap

grids:
  - name: horizons
    learner: [delayed_exp3, skipper, skipper_doubling]
    delays: [fixed, separation]
    delays.d: 100
    horizon: [4096, 16384, 65536, 262144]

  - name: control
    learner: exp3
    losses: switching
    losses.phase: 512
    delays: fixed
    delays.d: 256
    arms: 2
    horizon: 65536
    seeds: 128
    claims: {exp3_rate: sqrt(2*K*T*ln(K))}
    expect: violated

ledger:
  - name: skipper
    claim: Skipper meets its bound
    formula: R_T \leq |S_\beta| + 4e\beta\ln K + (eKT/2 + D_\beta)/(4e\beta)
    grids: [horizons]
    where: {learner: skipper}
    checks:
      - {check: bound, of: theorem}

  - name: oracle
    claim: Skipper with doubling meets the oracle bound
    formula: &oracle_formula R_T = O(\mathrm{min}_\beta\,[\,|S_\beta| + \beta\ln K + (KT + D_\beta)/\beta\,] + K\ln K)
    grids: [horizons]
    where: {learner: skipper_doubling}
    checks:
      - {check: bound, of: theorem}

  - name: oracle_order
    claim: The regret of Skipper with doubling has the order of the oracle bound
    formula: *oracle_formula
    grids: [horizons]
    where: {learner: skipper_doubling}
    checks:
      - {check: tracks, of: oracle_rate}

  - name: control
    claim: Exp3 meets its no-delay bound under delay
    formula: R_T \leq \sqrt{2KT\ln K}
    note: The best arm changes every 512 rounds, and news of it comes 256 rounds late.
    expect: violated
    grids: [control]
    checks:
      - {check: bound, of: exp3_rate}
