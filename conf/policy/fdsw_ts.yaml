description: "Discounted and sliding-window Thompson sampling at once"
target: .views:dual_view
parts:
  long: .memories:discounted
  recent: .memories:sliding_window
  rule: .rules.thompson:beta_sampler
aggregate: min
prior: 1.0
gamma: auto
window: sqrt  # a number, sqrt or linear
window_scale: 1.0
per_arm: true
changes: 4
_search_:
  prior: tag(log,interval(0.01,100))
  gamma: tag(logit,interval(0.8,0.9999999))
  window: tag(log,interval(5,${env.horizon}))
  per_arm: [false, true]
  aggregate: [min, mean, max]
  sharpness: tag(log,interval(0.5,300))
