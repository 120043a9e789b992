description: "FDSW-UCB with its views weighted by recent prediction error"
target: .views:weighted_views
parts:
  long: .memories:discounted
  recent: .memories:sliding_window
  rule: .rules.ucb:ucb
alpha: 1.0
clock: memory
gamma: 0.999995
window: sqrt  # a number, sqrt or linear
window_scale: 1.0
per_arm: true
changes: 4
error_rate: 0.01
_search_:
  alpha: tag(log,interval(0.01,3))
  gamma: tag(logit,interval(0.8,0.9999999))
  window: tag(log,interval(5,${env.horizon}))
  error_rate: tag(log,interval(0.001,0.5))
  per_arm: [false, true]
