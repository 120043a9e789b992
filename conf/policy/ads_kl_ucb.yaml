description: "KL-UCB on a window that ADWIN shrinks for all arms"
target: .compose:Composed
parts:
  detector: .split_tests:adwin
  memory: .restarts:shrinking
  rule: .rules.kl_ucb:kl_ucb
c: 0.0
clock: memory
delta: 0.001
restart: global
_search_:
  delta: tag(logit,interval(1e-12,0.99))
  restart: [per_arm, global]
  level_scale: tag(log,interval(0.003,4))
