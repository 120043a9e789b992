description: "UCB that restarts an arm when its recent mean shifts"
target: .compose:Composed
parts:
  detector: .detectors:mean_shift
  memory: .restarts:restarted
  rule: .rules.ucb:ucb
alpha: 1.4142135623730951
clock: round
window: 100
threshold: 0.3
restart: per_arm
_search_:
  alpha: tag(log,interval(0.01,3))
  window: tag(log,interval(2,${env.horizon}))
  threshold: tag(logit,interval(0.005,0.99))
  restart: [per_arm, global]
