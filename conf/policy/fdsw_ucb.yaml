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
