title: Delayed conversions
question: What can be learned when only successes are reported, late, and only within a window?

losses: conversions
seeds: 64
budget: 30
grids:
  - name: common
    learner: [conversion_ucb, conversion_klucb]
    losses.rates: [[0.3, 0.6, 0.4]]
    losses.window: 100
    delays: geometric
    delays.d: 50
    horizon: 20000

  - name: rare
    learner: [conversion_ucb, conversion_klucb]
    losses.rates: [[0.03, 0.1, 0.05]]
    losses.window: 1000
    delays: geometric
    delays.d: 500
    horizon: 20000

  # The better arm reports more slowly, and no learner is told how.
  - name: uneven
    learner: patient
    learner.alpha: 0.5
    losses.rates: [[0.4, 0.8]]
    delays: by_arm
    delays.laws: [["power:1", "power:0.5"]]
    horizon: 100000

  - name: impatient
    learner: patient
    learner.alpha: 0.5
    losses.rates: [[0.4, 0.8]]
    losses.window: 10
    delays: by_arm
    delays.laws: [["power:1", "power:0.1"]]
    horizon: 100000
    claims: {patient_bound: "sum(Delta*(max(18*ln(2*K*T^3)/Delta^2, (4/Delta)^2) + 1)) + 0.5"}
    expect: violated

ledger:
  - name: common
    claim: Both delay-corrected indices meet their bounds when conversions are common
    grids: [common]
    checks:
      - {check: bound, of: theorem}

  - name: rare
    claim: When conversions are rare, the KL index meets its bound and beats the plain one
    note: At these rates the plain index's bound is above what uniform play costs, so it is not claimed.
    grids: [rare]
    checks:
      - {check: bound, of: theorem, where: {learner: conversion_klucb}}
      - {check: wins, learner: conversion_klucb}

  - name: patient
    claim: PatientBandits meets its bound when each arm has its own heavy tail
    formula: \bar R_T \leq \sum_i \Delta_i (\max(18\ln(2KT^3)/\Delta_i^2, (4/\Delta_i)^{1/\alpha}) + 1) + 1/2
    grids: [uneven]
    checks:
      - {check: bound, of: theorem}

  - name: window
    claim: PatientBandits meets that bound when a window hides most of the better arm's conversions
    note: Within 10 rounds the worse arm reports 91% of its conversions, and the better arm 21%.
    expect: violated
    grids: [impatient]
    checks:
      - {check: bound, of: patient_bound}
