description: "The lowest UCB over windows of many lengths, for means that never rise"
target: .literature.raw_ucb:eff_raw_ucb
alpha: 1.4
sigma: 0.5
growth: 2.0
_search_:
  sigma: tag(log,interval(0.005,1))
  growth: tag(log,interval(1.1,100))
