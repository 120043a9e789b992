description: "Successive elimination that checks the dropped arms, and restarts at a change"
target: .literature.adswitch:adswitch
c1: 1.0
test_scale: 1.0
explore_scale: 1.0
_search_:
  c1: tag(log,interval(0.001,3))
  test_scale: tag(log,interval(0.03,2))
  explore_scale: tag(log,interval(0.001,10))
