# docs/reference/commands.md explains each key. A learner's or generator's defaults are in its signature.
defaults:
  - _self_
  - learner: skipper
  - losses: gap
  - delays: fixed
  - cluster: auto
  - study: null

arms: 10
horizon: 1e5
switches: 0
seeds: 64
instances: 1
seed: 0
checkpoints: 32
audit: false

confidence: 0.95
budget: null
settle: null
precision: null
max_seeds: null
trials: null
grids: null
part: null
out: null
