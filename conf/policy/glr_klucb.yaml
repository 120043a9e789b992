description: "KL-UCB restarted by a likelihood-ratio test, with forced exploration"
target: .restarts:exploring
parts:
  detector: .split_tests:glr
  memory: .restarts:restarted
  rule: .rules.kl_ucb:kl_ucb
c: 0.0
clock: memory
delta: auto
test_every: 10
restart: per_arm  # or global
explore: auto
changes: 4
_search_:
  delta: tag(logit,interval(1e-9,0.99))
  explore: tag(log,interval(0.0001,0.5))
  restart: [per_arm, global]
  test_every: tag(log,interval(1,20))
  level_scale: tag(log,interval(0.003,4))
  clock: [memory, restart]
