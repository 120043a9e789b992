description: "Discounted and sliding-window UCB at once (FDSW-UCB paper)"
target: .views:dual_view
parts:
  long: .memories:discounted
  recent: .memories:sliding_window
  rule: .rules.ucb:ucb
aggregate: max
alpha: 1.0
clock: memory
gamma: 0.999995
window: sqrt  # a number, sqrt or linear
window_scale: 1.0
per_arm: true
changes: 4
_search_:
  alpha: tag(log,interval(0.01,3))
  gamma: tag(logit,interval(0.8,0.9999999))
  window: tag(log,interval(5,${env.horizon}))
  per_arm: [false, true]
