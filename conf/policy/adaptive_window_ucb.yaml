description: "UCB on a window per arm, which ADWIN shrinks"
target: .compose:Composed
parts:
  detector: .split_tests:adwin
  memory: .restarts:shrinking
  rule: .rules.ucb:ucb
alpha: 1.4142135623730951
clock: round
delta: 0.05
restart: per_arm
_search_:
  alpha: tag(log,interval(0.01,3))
  delta: tag(logit,interval(1e-12,0.99))
  restart: [per_arm, global]
