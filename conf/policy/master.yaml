description: "UCB learners of many lifetimes, restarted when their promises fail (MASTER)"
target: .literature.master:master
alpha: 2.0
first_order: auto
test_scale: 1.0
