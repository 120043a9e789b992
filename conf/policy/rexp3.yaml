description: "Exp3 restarted at fixed intervals"
target: .exponential:rexp3
explore: auto
batch: auto
changes: 4
_search_:
  explore: tag(log,interval(0.001,1))
  batch: tag(log,interval(5,${env.horizon}))
  rate_scale: tag(log,interval(0.1,300))
