description: "UCB1 restarted by a likelihood-ratio test, with no forced pulls (QCD+)"
target: .compose:Composed
parts:
  detector: .literature.dab:horizon_glr
  memory: .restarts:restarted
  rule: .rules.ucb:ucb
alpha: 1.4142135623730951
clock: memory
caution: 4.0
test_every: 1
restart: global
_search_:
  alpha: tag(log,interval(0.01,3))
  caution: tag(log,interval(0.00001,1000))
  restart: [per_arm, global]
