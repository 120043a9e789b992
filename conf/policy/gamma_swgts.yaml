description: "Gaussian Thompson sampling on a sliding window"
target: .compose:Composed
parts:
  memory: .memories:sliding_window
  rule: .rules.thompson:gaussian_sampler
precision: 1.0
window: sqrt  # a number, sqrt or linear
window_scale: 1.0
per_arm: false
changes: 4
_search_:
  precision: tag(log,interval(0.5,3000))
  window: tag(log,interval(5,${env.horizon}))
  per_arm: [false, true]
