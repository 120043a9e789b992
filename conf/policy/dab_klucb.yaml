description: "KL-UCB restarted by a likelihood-ratio test, with forced pulls that it does not see (DAB)"
target: .literature.dab:dab
parts:
  detector: .literature.dab:horizon_glr
  rule: .rules.kl_ucb:kl_ucb
c: 0.0
clock: memory
caution: 1.0
test_every: 1
explore_scale: 1.0
_search_:
  caution: tag(log,interval(0.00001,1000))
  explore_scale: tag(log,interval(0.01,100))
  level_scale: tag(log,interval(0.003,4))
