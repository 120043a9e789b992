description: "UCB learners of many lifetimes, restarted when their promises fail (MASTER)"
target: .literature.master:master
alpha: 2.0
first_order: auto
test_scale: 1.0
_search_:
  alpha: tag(log,interval(0.01,3))
  test_scale: tag(log,interval(0.000001,3))
  first_order: interval(0,30)
