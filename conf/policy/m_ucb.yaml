description: "UCB that restarts when a windowed mean shifts, with forced exploration"
target: .restarts:exploring
parts:
  detector: .detectors:mean_shift
  memory: .restarts:restarted
  rule: .rules.ucb:ucb
alpha: 1.4142135623730951
clock: memory
window: auto
threshold: auto
restart: global
explore: auto
changes: 4
_search_:
  alpha: tag(log,interval(0.01,3))
  window: tag(log,interval(2,${env.horizon}))
  threshold: tag(logit,interval(0.005,0.99))
  explore: tag(log,interval(0.0001,1))
  restart: [per_arm, global]
