description: "Duels against the leader's latest rewards, on a sliding window"
target: .literature.lb_sda:sw_lb_sda
window: sqrt  # a number, sqrt or linear
window_scale: 1.0
changes: 4
_search_:
  window: tag(log,interval(5,${env.horizon}))
  floor_scale: tag(log,interval(0.1,30))
