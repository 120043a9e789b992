description: "Beta Thompson sampling on a sliding window"
target: .compose:Composed
parts:
  memory: .memories:sliding_window
  rule: .rules.thompson:beta_sampler
prior: 1.0
window: sqrt  # a number, sqrt or linear
window_scale: 1.0
per_arm: false
changes: 4
_search_:
  prior: tag(log,interval(0.01,100))
  window: tag(log,interval(5,${env.horizon}))
  per_arm: [false, true]
  sharpness: tag(log,interval(0.5,300))
