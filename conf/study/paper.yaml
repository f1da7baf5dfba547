title: Nonstochastic bandits with unrestricted delays
question: >-
  Do the claims of Thune, Cesa-Bianchi and Seldin (2019) hold? Our source is the authors' talk, not the paper's text, and
  we correct its slips before we test it.

seeds: 32
budget: 55
arms: 10
losses: gap

slide:
  title: Experiments
  grids: [experiments]
  note: >-
    This compares worst-case tunings on easy losses, and does not rank the algorithms. Delayed Exp3 is told T, D and N.
    Skipper is told T and D, or with doubling each delay before it acts. The others are told nothing.
  labels:
    uniform: uniform play
    delayed_exp3: Delayed Exp3
    skipper: Skipper
    skipper_doubling: Skipper + doubling
    dada_exp3: DAda-Exp3
    dada_exp3_skipping: DAda-Exp3 + skipping
    zimmert_seldin: Zimmert-Seldin
    zimmert_seldin_skipping: Zimmert-Seldin + skipping
    gap: constant losses
    fixed: fixed delay of 100
    pareto: Pareto, median 100
    separation: separation example
    spikes: rare long delays
    rate: √((KT+D) ln K)
    oracle_rate: oracle bound's order
    regret: regret
  figure:
    x: horizon
    panels: delays
    bounds: [rate, oracle_rate]
    sharey: true
    height: 2.2
  table: {columns: delays, where: {horizon: 1048576}, bounds: [rate, oracle_rate], ratios: false, width: 7.5}

grids:
  - name: experiments
    learner: [uniform, delayed_exp3, skipper, skipper_doubling, dada_exp3, dada_exp3_skipping, zimmert_seldin, zimmert_seldin_skipping]
    delays: [fixed, pareto, spikes, separation]
    horizon: [4096, 16384, 65536, 262144, 1048576]

  - name: horizons
    learner: [delayed_exp3, skipper, skipper_doubling]
    delays: [none, fixed]
    delays.d: 100
    horizon: &long [4096, 16384, 65536, 262144, 1048576, 4194304, 16777216]

  - name: separation
    learner: [delayed_exp3, skipper, skipper_doubling, exp3]
    delays: separation
    horizon: *long

  # Here Skipper's theorem is tight to 0.3%, and 32 seeds cannot tell regret from it.
  - name: tight
    learner: skipper
    delays: separation
    horizon: 16777216
    seeds: 64

  - name: any_delays
    learner: [delayed_exp3, skipper, skipper_doubling]
    delays: [uniform, geometric, pareto, spikes, at_end]
    horizon: 1048576

  - name: uniform
    learner: uniform
    delays: none
    horizon: &short [4096, 16384, 65536, 262144]

  - name: exp3
    learner: exp3
    delays: none
    horizon: *short
    claims: {exp3_rate: sqrt(2*K*T*ln(K))}

  - name: second_order
    learner: exp3_second_order
    delays: none
    horizon: *short
    claims: {second_order_rate: sqrt(2*squared_loss*ln(K))}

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

  - name: fixed_horizon
    learner: fixed_delay_exp3
    delays: fixed
    delays.d: 100
    horizon: [16384, 65536, 262144, 1048576]
    orders: &fixed_rate {fixed_delay_rate: sqrt((K+d_max)*T*ln(K))}

  - name: fixed_delay
    learner: [fixed_delay_exp3, delayed_exp3, skipper, skipper_doubling]
    delays: fixed
    delays.d: [1, 4, 16, 64, 256, 1024]
    horizon: 524288
    orders: *fixed_rate

  # On constant losses regret is ln K / eta, delay or none. On a square wave it comes from the delay itself.
  - name: delay_cost
    learner: fixed_delay_exp3
    losses: switching
    losses.phase: 8192
    delays: fixed
    delays.d: [64, 256, 1024]
    arms: 2
    horizon: 524352  # 32 whole waves, and 64 rounds that give the best arm a lead
    seeds: 256
    orders: *fixed_rate

  # The same losses, at the three rates that the learner chose above.
  - name: delay_removed
    learner: exp3
    learner.eta: [8.145e-5, 4.129e-5, 2.072e-5]
    losses: switching
    losses.phase: 8192
    delays: none
    arms: 2
    horizon: 524352
    seeds: 1024

  - name: fixed_arms
    learner: fixed_delay_exp3
    delays: fixed
    delays.d: 4
    arms: [2, 4, 8, 16, 32, 64, 128]
    horizon: 131072
    orders: *fixed_rate

  # An eta of 1 is cut to the cap 1/(2eN), the largest rate that the lemma covers.
  - name: stable
    learner: delayed_exp3
    learner.eta: 1
    losses: [gap, switching]
    delays: [fixed, uniform, geometric, pareto, spikes]
    horizon: 16384
    audit: true

  - name: unstable
    learner: delayed_exp3
    learner.cap: none
    learner.eta: [0.001, 0.002, 0.004, 0.008, 0.016, 0.032]
    losses: switching
    delays: fixed
    delays.d: 100
    horizon: 16384
    audit: true

  # With few arms, luck alone would put any learner above this lower bound.
  - name: hidden_arm
    learner: [exp3, skipper]
    losses: hidden_arm
    delays: none
    arms: 1024
    horizon: 1024
    instances: 64
    seeds: 2

  - name: sees_every_arm
    learner: delayed_hedge
    learner.eta: 1
    losses: hidden_arm
    delays: none
    arms: 1024
    horizon: 1024
    instances: 320
    seeds: 1

  - name: coin_blocks
    learner: skipper
    losses: coin_blocks
    delays: fixed
    delays.d: 9
    horizon: 10000
    instances: 128

  # Hedge at this rate follows the leader, so it gains most from any early news. The game is short, since
  # the instances that a guarantee needs grow with the range of regret.
  - name: coin_greedy
    learner: delayed_hedge
    learner.eta: 100
    losses: coin_blocks
    delays: fixed
    delays.d: 1
    horizon: 16
    instances: 256
    seeds: 1

  - name: coin_leak
    learner: delayed_hedge
    learner.eta: 100
    losses: coin_blocks
    losses.block: 2
    delays: none
    horizon: 16
    instances: 128
    seeds: 1

  # Every learner has the same average on these coins. Delays far above K make D the larger part of KT + D.
  - name: coins_by_delay
    learner: skipper
    losses: coin_blocks
    delays: fixed
    delays.d: [15, 127, 1023]
    arms: 4
    horizon: 32768
    instances: 48
    seeds: 1
    orders: {lower_rate: &lower_rate sqrt((T+D)*ln(K))}

  # So does this learner, which sees every arm's loss.
  - name: coins_by_arms
    learner: delayed_hedge
    losses: coin_blocks
    delays: fixed
    delays.d: 9
    arms: [10, 100, 1000]
    horizon: 1000
    instances: 32
    seeds: 1
    orders: {lower_rate: *lower_rate, lower_rate_without_log: sqrt(T+D)}

  # The game is long enough for Skipper's threshold to lie above d, so that it skips nothing.
  - name: long_coins_by_arms
    learner: skipper
    losses: coin_blocks
    delays: fixed
    delays.d: 127
    arms: [8, 32, 128]
    horizon: 16384
    instances: 128
    seeds: 1

  - name: bold_by_arms
    learner: bold
    losses: coin_blocks
    delays: fixed
    delays.d: 127
    arms: [8, 32, 128]
    horizon: 16384
    instances: 16
    seeds: 1

  - name: hidden_by_arms
    learner: skipper
    losses: hidden_arm
    delays: none
    arms: [64, 256, 1024]
    horizon: 1024
    instances: 32
    seeds: 2
    orders: {theorem_without_log: theorem/sqrt(ln(K))}

  - name: late_doubling
    learner: delayed_exp3_doubling
    delays: separation
    horizon: *short
    claims: &guess_is_late {guess_is_late: record.guess <= D/2 if t == T}

  - name: timely_doubling
    learner: delayed_exp3_doubling
    delays: fixed
    delays.d: 100
    horizon: *short
    claims: *guess_is_late
    expect: violated

  - name: anonymous
    learner: anonymous
    delays: fixed
    delays.d: 4
    horizon: [65536, 262144, 1048576, 4194304]
    orders: {anonymous_rate: sqrt((d_max+1)*K*T*ln(K))}

  # The hardest game that study=adversary finds for each learner.
  - name: hardest_exp3
    learner: exp3
    losses: phases
    losses.recipe: 1000*(7*[0.96,1] + 7*[1,1]) + 2384*[0,1]
    delays: none
    arms: 2
    horizon: 16384
    seeds: 1024
    claims: {exp3_rate: sqrt(2*K*T*ln(K))}

  - name: hardest_second_order
    learner: exp3_second_order
    losses: coin_blocks
    losses.block: 130
    delays: none
    arms: 2
    horizon: 16384
    seeds: 1024
    claims: {second_order_rate: sqrt(2*squared_loss*ln(K))}

  - name: hardest_fixed_delay
    learner: fixed_delay_exp3
    losses: phases
    losses.recipe: 180*(30*[1,0] + 20*[0,0.8]) + 7384*[0,1]
    delays: fixed
    delays.d: 1
    arms: 2
    horizon: 16384
    seeds: 1024

  - name: hardest_delayed_exp3
    learner: delayed_exp3
    losses: phases
    losses.recipe: 16384*[1,0]
    delays: phases
    delays.recipe: "[batch 600] + 16383*[0]"
    arms: 2
    horizon: 16384
    seeds: 1024

  - name: hardest_skipper
    learner: skipper
    losses: phases
    losses.recipe: 16384*[0,1]
    delays: phases
    delays.recipe: 3000*[200] + 13384*[0]
    arms: 2
    horizon: 16384
    seeds: 1024

  - name: hardest_doubling
    learner: skipper_doubling
    losses: phases
    losses.recipe: 2000*[0,1] + 30912*[0.8,1] + 23258*[1,1] + 9366*[0,1]
    delays: phases
    delays.recipe: 32912*[batch 2] + 23258*[0] + 9366*[batch 2]
    arms: 2
    horizon: 65536
    seeds: 1024

  - name: hardest_anonymous
    learner: anonymous
    losses: phases
    losses.recipe: 3000*[1,1] + 13384*[1,0]
    delays: fixed
    delays.d: 1
    arms: 2
    horizon: 16384
    seeds: 1024

ledger:
  - name: delayed_exp3
    topic: &main The three main theorems, on Delayed Exp3, Skipper, and Skipper with doubling
    claim: Delayed Exp3 meets its bound with the stability span
    formula: R_T \leq \max\{\ln K/\eta,\ 2eN\ln K\} + \eta\,(eKT/2 + D)
    grids: [horizons, any_delays, fixed_delay, hardest_delayed_exp3]
    where: {learner: delayed_exp3, learner.cap: span}
    checks:
      - {check: bound, of: theorem}

  - name: skipper
    topic: *main
    claim: Skipper meets its bound on any delays
    formula: R_T \leq |S_\beta| + 4e\beta\ln K + (eKT/2 + D_\beta)/(4e\beta)
    grids: [horizons, separation, tight, any_delays, fixed_delay, hardest_skipper]
    where: {learner: skipper}
    checks:
      - {check: bound, of: theorem}

  - name: oracle
    topic: *main
    claim: Skipper with doubling meets the oracle bound, which is Skipper's at the best threshold
    formula: R_T \leq 15\,\mathrm{min}_\beta\,[\,|S_\beta| + 4e\beta\ln K + (KT + D_\beta)/(4e\beta)\,] + 10e^2K\ln K + 5
    grids: [horizons, separation, any_delays, fixed_delay, hardest_doubling]
    where: {learner: skipper_doubling}
    checks:
      - {check: bound, of: theorem}

  - name: small_span
    topic: &consequences What follows from them
    claim: When the stability span is small, Delayed Exp3's regret has the stated order
    formula: &span_formula R_T = O(\sqrt{(KT+D)\ln K})
    note: >-
      Small means that the cap 1/(2eN) is above the tuned rate, which the second check confirms on the horizons of
      the fit. On these constant losses regret is about ln K / η, so this tests the rate and its cap.
    grids: [horizons]
    where: {learner: delayed_exp3, learner.cap: span}
    checks:
      - {check: tight, of: rate}
      - check: inequality
        of: stability_span
        at_most: sqrt((e*K*T/2 + D)/ln(K))/(2*e)
        where: {horizon: [1048576, 4194304, 16777216]}

  - name: skipper_order
    topic: *consequences
    claim: Skipper's regret has the order of its tuned bound
    formula: R_T = O(\sqrt{(KT+D)\ln K})
    grids: [horizons, separation]
    where: {learner: skipper}
    checks:
      - {check: tracks, of: rate}

  - name: oracle_order
    topic: *consequences
    claim: The regret of Skipper with doubling has the order of the oracle bound
    formula: R_T = O(\mathrm{min}_\beta\,[\,|S_\beta| + \beta\ln K + (KT + D_\beta)/\beta\,] + K\ln K)
    grids: [horizons, separation]
    where: {learner: skipper_doubling}
    checks:
      - {check: tracks, of: oracle_rate}

  - name: oracle_rate
    topic: *consequences
    claim: The oracle bound is never worse than twice Skipper's tuned bound
    formula: \mathrm{oracle\ rate} \leq 2\sqrt{(KT+D)\ln K} + K\ln K
    grids: [horizons, separation, any_delays]
    checks:
      - {check: inequality, of: oracle_rate, at_most: 2*rate + K*ln(K)}

  - name: separation
    topic: *consequences
    claim: A few long delays separate the oracle bound from Skipper's tuned bound
    formula: \Theta(\sqrt{T}) \ \mathrm{with\ doubling},\ \Theta(T^{3/4}) \ \mathrm{without}
    grids: [separation]
    where: {delays: separation}
    checks:
      - {check: exponent, near: 1.0, within: 0.05, where: {learner: delayed_exp3}}
      - {check: exponent, near: 0.75, within: 0.05, where: {learner: skipper}}
      - {check: exponent, near: 0.5, within: 0.05, where: {learner: skipper_doubling}}
      - {check: tracks, of: rate, where: {learner: skipper}}
      - {check: outgrows, of: oracle_rate, where: {learner: skipper}}
      - {check: tracks, of: rate, where: {learner: skipper_doubling}}
      - {check: tracks, of: oracle_rate, where: {learner: skipper_doubling}}

  - name: separation_exp3
    topic: *consequences
    claim: Plain Exp3's regret grows like √T on the separation example
    note: >-
      It ignores delay, and has less regret here than Skipper with doubling. So the example separates the two bounds, and
      the rates that they prescribe. It does not show that skipping helps: these delays hardly hurt a learner
      that keeps its rate.
    grids: [separation]
    where: {learner: exp3}
    checks:
      - {check: exponent, near: 0.5, within: 0.05}

  - name: stability
    topic: &steps Steps of the proofs
    claim: "The stability lemma: no probability grows by more than a factor e while its round waits"
    formula: \eta \leq 1/(2eN) \ \Rightarrow\ p_{t+d_t}(i) \leq e\,p_t(i)
    note: Checked for every arm, round and seed, at the largest rate that the lemma covers.
    grids: [stable]
    where: {learner: delayed_exp3, learner.cap: span, learner.scale: 1}
    checks:
      - {check: inequality, of: max_growth, at_most: e}
    against: stability_span

  - name: span
    topic: *steps
    claim: The stability span is at most twice the longest delay
    formula: N \leq 2\,d_{\max}
    grids: [fixed_delay, stable]
    checks:
      - {check: inequality, of: stability_span, at_most: 2*d_max}

  - name: late_doubling
    topic: *steps
    claim: A doubling trick that guesses D sees delays too late, and so ends with a guess of at most D/2
    formula: &guess_formula \mathrm{last\ guess} \leq D/2
    note: >-
      A doubling trick needs the guess to cover the delay of the rounds played. On the separation example the long
      delays end with the game, so the last round is still played with a guess far below D.
    grids: [late_doubling]
    where: {learner: delayed_exp3_doubling}
    checks:
      - {check: lemma, of: guess_is_late}

  - name: late_doubling_regret
    topic: *steps
    claim: Doubling on the total delay still has the order of the oracle bound on the separation example
    note: >-
      Feedback that comes too late to count is in effect skipped. So this example breaks the trick's proof, and does not
      show that the trick has large regret.
    grids: [late_doubling]
    where: {learner: delayed_exp3_doubling}
    checks:
      - {check: tracks, of: oracle_rate}

  - name: uniform
    topic: &earlier Earlier results
    claim: Uniform play has linear regret
    formula: R_T = \Theta(T)
    grids: [uniform]
    where: {learner: uniform}
    checks:
      - {check: exponent, near: 1.0, within: 0.05}

  - name: exp3
    topic: *earlier
    claim: Exp3 meets its bound when there is no delay
    formula: R_T \leq \sqrt{2KT\ln K}
    grids: [exp3, hardest_exp3]
    where: {learner: exp3, total_delay: 0}
    checks:
      - {check: bound, of: exp3_rate}

  - name: exp3_order
    topic: *earlier
    claim: With no delay, Exp3's regret has the order of its bound
    formula: R_T = O(\sqrt{KT\ln K})
    grids: [exp3]
    where: {learner: exp3, total_delay: 0}
    checks:
      - {check: tracks, of: rate}

  - name: second_order
    topic: *earlier
    claim: Exp3 meets its second-order bound
    formula: R_T \leq \sqrt{2\ln K\,\Sigma_t \Vert\ell_t\Vert^2}
    note: The rate is tuned by an oracle that knows the sum. The talk drops the 2 under the root.
    grids: [second_order, hardest_second_order]
    where: {learner: exp3_second_order, total_delay: 0}
    checks:
      - {check: bound, of: second_order_rate}

  - name: fixed_bound
    topic: *earlier
    claim: Exp3, tuned to a fixed delay, meets its bound
    formula: R_T \leq 2d + 2\sqrt{(2.15K + 3d + 3)\,T\ln K}
    grids: [fixed_horizon, delay_cost, fixed_arms, hardest_fixed_delay]
    where: &fixed {learner: fixed_delay_exp3, delays: fixed}
    checks:
      - {check: bound, of: theorem}

  - name: fixed_horizon
    topic: *earlier
    claim: Exp3, tuned to a fixed delay d, has regret that grows with T as stated
    formula: &fixed_formula R_T = O(d + \sqrt{(K+d)\,T\ln K})
    grids: [fixed_horizon]
    where: *fixed
    checks:
      - {check: tracks, of: fixed_delay_rate}

  - name: fixed_delay
    topic: *earlier
    claim: Exp3, tuned to a fixed delay d, has regret that grows with d as stated
    formula: *fixed_formula
    note: The best arm changes every 8,192 rounds, and the learner pays for each change until news of it comes.
    grids: [delay_cost]
    where: {horizon: 524352}  # a short game ends before the longer delays can cost anything
    against: delays.d
    checks:
      - {check: tight, of: fixed_delay_rate}

  - name: fixed_arms
    topic: *earlier
    claim: Exp3, tuned to a fixed delay d, has regret that grows with K as stated
    formula: *fixed_formula
    grids: [fixed_arms]
    where: *fixed
    against: arms
    checks:
      - {check: tracks, of: fixed_delay_rate}

  - name: anonymous
    topic: *earlier
    claim: Exp3, wrapped for anonymous feedback, meets its bound
    note: Under anonymous feedback the learner sees only the sum of the losses that arrive in each round.
    grids: [anonymous, hardest_anonymous]
    where: {learner: anonymous}
    checks:
      - {check: bound, of: theorem}

  - name: anonymous_order
    topic: *earlier
    claim: The regret of Exp3, wrapped for anonymous feedback, has the order of its bound
    formula: R_T = O(\sqrt{(d+1)\,KT\ln K})
    grids: [anonymous]
    where: {learner: anonymous}
    checks:
      - {check: tracks, of: anonymous_rate}

  - name: bandit_lower_bound
    topic: &lower Lower bounds
    claim: Neither Exp3 nor Skipper beats the bandit lower bound on average
    formula: \mathbb{E}\,R_T \geq \min\{\sqrt{KT},\ T\}\,/\,20
    note: One random arm is slightly better. The average is over draws of the losses.
    grids: [hidden_arm]
    where: {losses: hidden_arm}
    checks:
      - {check: average, at_least: "min(sqrt(K*T), T)/20"}

  - name: delay_lower_bound
    topic: *lower
    claim: Both learners that were tried have exactly the regret of the delay lower bound
    formula: &coin_formula \mathbb{E}\,R_T = (d+1)\,(n/2 - \Sigma_{j<n}\,P(\mathrm{Bin}(n,1/2) > j)^K)
    note: Fair coins are held for n blocks of d + 1 rounds, so no feedback comes in time to help.
    grids: [coin_blocks, coin_greedy]
    checks:
      - {check: coin_blocks, within: 0.15}

  - name: lower_bound_in_delay
    topic: *lower
    claim: The delay lower bound grows with D as stated
    formula: &lower_formula \mathbb{E}\,R_T = \Omega(\sqrt{(T+D)\ln K})
    grids: [coins_by_delay]
    against: delays.d
    checks:
      - {check: tight, of: lower_rate}

  - name: lower_bound_in_arms
    topic: *lower
    claim: The delay lower bound grows with K as stated
    formula: *lower_formula
    note: Over this range of K, √(ln K) can be told from a constant, but not from a small power of K.
    grids: [coins_by_arms]
    against: arms
    checks:
      - {check: tight, of: lower_rate}

  - name: gap_in_delay
    topic: *lower
    claim: As D grows, Skipper's theorem keeps in step with the regret on the delay lower bound's games
    formula: &upper_formula \mathrm{theorem} = \Theta(\mathbb{E}\,R_T)
    note: >-
      On a lower bound's games no learner does much better than uniform play. So this claim and the next three test how
      the theorem grows, with the learner's own tuning, against the regret that nobody can avoid. They do not test learning.
    grids: [coins_by_delay]
    where: {learner: skipper}
    against: delays.d
    checks:
      - {check: tight, of: theorem}

  - name: gap_in_arms
    topic: *lower
    claim: As K grows with no delay, Skipper's bound grows like √(ln K) times the regret on the bandit lower bound's games
    formula: \mathrm{theorem} = \Theta(\sqrt{\ln K}\ \mathbb{E}\,R_T)
    note: Over this range of K, a power of K would show, but another logarithm might not.
    grids: [hidden_by_arms]
    where: {learner: skipper}
    against: arms
    checks:
      - {check: tight, of: theorem_without_log}

  - name: gap_in_arms_with_delay
    topic: *lower
    claim: As K grows under a long delay, Skipper's theorem keeps in step with the regret on the delay lower bound's games
    formula: *upper_formula
    grids: [long_coins_by_arms]
    where: {learner: skipper}
    against: arms
    checks:
      - {check: tight, of: theorem}

  - name: control
    claim: Exp3 meets its no-delay bound under delay
    formula: R_T \leq \sqrt{2KT\ln K}
    note: The best arm changes every 512 rounds, and news of it comes 256 rounds late.
    expect: violated
    grids: [control]
    checks:
      - {check: bound, of: exp3_rate}

  - name: delay_removed
    claim: Regret grows as much when the delays are removed and each learning rate is kept
    formula: R_T = \Theta(1/\eta)
    note: >-
      The rate falls like 1 / √d. If this held, the growth with d would come from the tuning, and not from the delay.
    expect: violated
    grids: [delay_removed]
    against: learner.eta
    checks:
      - {check: exponent, near: -1.0, within: 0.25}

  - name: large_span
    claim: Delayed Exp3's regret has the stated order whatever the stability span
    formula: *span_formula
    note: On the separation example, N is nearly T.
    expect: violated
    grids: [separation]
    where: {learner: delayed_exp3, learner.cap: span}
    checks:
      - {check: tracks, of: rate}

  - name: instability
    claim: The stability lemma holds at any rate
    formula: p_{t+d_t}(i) \leq e\,p_t(i)
    note: With the cap on eta removed.
    expect: violated
    grids: [unstable]
    where: {learner: delayed_exp3, learner.cap: none, losses: switching, delays: fixed}
    against: tuned.eta
    checks:
      - {check: inequality, of: max_growth, at_most: e}

  - name: timely_doubling
    claim: A doubling trick that guesses D ends with a guess of at most D/2, even when every delay is short
    formula: *guess_formula
    expect: violated
    grids: [timely_doubling]
    where: {learner: delayed_exp3_doubling}
    checks:
      - {check: lemma, of: guess_is_late}

  - name: oracle_rate_as_told
    claim: The oracle bound is never worse than Skipper's tuned bound
    formula: \mathrm{oracle\ rate} \leq \sqrt{(KT+D)\ln K} + K\ln K
    note: It lacks a factor of 2, and holds with it.
    expect: violated
    correction: true
    grids: [horizons, separation, any_delays]
    checks:
      - {check: inequality, of: oracle_rate, at_most: rate + K*ln(K)}

  - name: sees_every_arm
    claim: A learner that sees every arm's loss cannot beat the bandit lower bound
    formula: \mathbb{E}\,R_T \geq \min\{\sqrt{KT},\ T\}\,/\,20
    note: This is what a simulator that leaks the other arms' losses would show.
    expect: violated
    grids: [sees_every_arm]
    checks:
      - {check: average, at_least: "min(sqrt(K*T), T)/20"}

  - name: early_feedback
    claim: The delay lower bound is still exact when feedback comes one round early
    formula: *coin_formula
    note: This is what a simulator that leaks feedback would show.
    expect: violated
    grids: [coin_leak]
    checks:
      - {check: coin_blocks, within: 0.15}

  - name: lower_bound_without_log
    claim: The delay lower bound does not grow with K
    formula: \mathbb{E}\,R_T = \Theta(\sqrt{T+D})
    expect: violated
    grids: [coins_by_arms]
    against: arms
    checks:
      - {check: tight, of: lower_rate_without_log}

  - name: gap_of_bold
    claim: As K grows under a long delay, BOLD's theorem keeps in step with the regret on the delay lower bound's games
    formula: *upper_formula
    note: BOLD's theorem has K times d where Skipper's has their sum, so it parts from the lower bound like a power of K.
    expect: violated
    grids: [bold_by_arms]
    where: {learner: bold}
    against: arms
    checks:
      - {check: tight, of: theorem}

corrections:
  - >-
    The talk gives Exp3's second-order bound as √(ln K Σ‖ℓ_t‖²). The proof gives √2 times as much, and that is the
    bound that is checked here.
  - >-
    In Skipper's bound, the talk has one sum inside the maximum. Only ln K / η and δ ln K belong there, as its two
    arguments, and the term that is multiplied by η is added outside. The talk's δ is the threshold β.
  - The talk's slide with that bound has the doubling trick in its title, but the bound is that of Skipper without doubling.
  - >-
    The talk has the threshold grow like 2^m in epoch m. In the scheme played here it is the budget that doubles, and the
    threshold is its square root, so it grows like 2^(m/2).
  - >-
    The talk writes the loss estimate as if at most one feedback arrived in a round. Several can, and all of them must be
    added.
  - >-
    The talk calls feedback time-stamped when it gives the arm and the loss in place of the round and the loss. That is
    feedback with no time stamp.
