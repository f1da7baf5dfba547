title: The theorems against an adversary
question: Does each built-in guarantee survive a search for its hardest game, and how close does that game come?

arms: 2
horizon: 16384

grids:
  - {name: exp3, learner: exp3, delays: none, search: theorem}
  - {name: exp3_second_order, learner: exp3_second_order, delays: none, search: theorem}
  - {name: fixed_delay_exp3, learner: fixed_delay_exp3, delays: fixed, search: theorem}
  - {name: delayed_exp3, learner: delayed_exp3, search: theorem}
  - {name: skipper, learner: skipper, search: theorem}
  - {name: skipper_doubling, learner: skipper_doubling, search: theorem}
  - {name: dada_exp3, learner: dada_exp3, search: theorem}
  - {name: dada_exp3_skipping, learner: dada_exp3_skipping, search: theorem}
  - {name: zimmert_seldin, learner: zimmert_seldin, search: theorem}
  - {name: zimmert_seldin_skipping, learner: zimmert_seldin_skipping, search: theorem}
  - {name: fixed_share, learner: fixed_share, switches: 4, search: theorem}
  - {name: bold, learner: bold, search: theorem}
  - {name: delayed_hedge, learner: delayed_hedge, search: theorem}
  - {name: anonymous, learner: anonymous, search: theorem}
  - {name: exp4, learner: exp4, search: theorem}
  - {name: exp3_ix, learner: exp3_ix, delays: none, search: theorem}
  - {name: dada_exp3_ix, learner: dada_exp3_ix, search: theorem}

  # These theorems are about stochastic losses, so their means and delays are searched.
  - {name: delayed_ucb, learner: delayed_ucb, losses: iid, search: theorem}
  - {name: qpm_d, learner: qpm_d, losses: iid, search: theorem}
  - {name: elimination, learner: elimination, losses: iid, search: theorem}
  - {name: opse, learner: opse, losses: iid, search: theorem}
  - {name: odaaf, learner: odaaf, losses: iid, search: theorem}
  - {name: patient, learner: patient, losses: conversions, search: theorem}
  - {name: conversion_ucb, learner: conversion_ucb, losses: conversions, losses.window: 100, search: theorem}
  - {name: conversion_klucb, learner: conversion_klucb, losses: conversions, losses.window: 100, search: theorem}

  # On skipper_doubling's hardest game, its theorem exceeds any regret. On these games it could fail.
  - name: doubling_testable
    learner: skipper_doubling
    horizon: 65536
    search: {bound: theorem, where: theorem <= T/2}

  - name: ucb
    learner: delayed_ucb
    delays: none
    claims: {ucb_rate: sqrt(K*T*ln(T))}
    search: ucb_rate
    expect: violated

  - name: delay_term
    learner: delayed_exp3
    horizon: 65536
    claims: {no_delay_term: theorem - theorem.delay}
    search: no_delay_term
    expect: violated

ledger:
  - name: theorems
    claim: No search finds a counterexample to a learner's theorem
    note: Each ratio is the closest that a search came, measured again on fresh seeds. It is evidence, not proof.
    grids: [exp3, exp3_second_order, fixed_delay_exp3, fixed_share, delayed_exp3, skipper, skipper_doubling,
            doubling_testable, dada_exp3, dada_exp3_skipping, zimmert_seldin, zimmert_seldin_skipping, bold,
            delayed_hedge, anonymous, exp4, exp3_ix, dada_exp3_ix]
    checks:
      - {check: bound, of: theorem}

  - name: stochastic_theorems
    claim: Nor to a theorem about stochastic losses
    grids: [delayed_ucb, qpm_d, elimination, opse, odaaf, patient, conversion_ucb, conversion_klucb]
    checks:
      - {check: bound, of: theorem}

  - name: ucb
    claim: Deterministic UCB meets an adversarial bound
    formula: R_T \leq \sqrt{KT\ln T}
    expect: violated
    grids: [ucb]
    checks:
      - {check: bound, of: ucb_rate}

  - name: delay_term
    claim: Delayed Exp3 meets its bound without the delay term
    formula: R_T \leq \max\{\ln K/\eta,\ 2eN\ln K\} + \eta\,eKT/2
    expect: violated
    grids: [delay_term]
    checks:
      - {check: bound, of: no_delay_term}
