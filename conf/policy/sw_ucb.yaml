description: "UCB on a sliding window"
target: .compose:Composed
parts:
  memory: .memories:sliding_window
  rule: .rules.ucb:ucb
alpha: 1.4142135623730951
clock: memory
window: sqrt  # a number, sqrt or linear
window_scale: 1.0
per_arm: false
changes: 4
_search_:
  alpha: tag(log,interval(0.01,3))
  window: tag(log,interval(5,${env.horizon}))
  per_arm: [false, true]
