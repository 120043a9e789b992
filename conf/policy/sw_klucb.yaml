description: "KL-UCB on a sliding window"
target: .compose:Composed
parts:
  memory: .memories:sliding_window
  rule: .rules.kl_ucb:kl_ucb
c: 0.0
clock: memory
window: sqrt  # a number, sqrt or linear
window_scale: 1.0
per_arm: false
changes: 4
_search_:
  window: tag(log,interval(5,${env.horizon}))
  level_scale: tag(log,interval(0.003,4))
  per_arm: [false, true]
