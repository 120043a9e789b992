description: "Exp3 whose weights are mixed, so that it can follow switches"
target: .exponential:exp3s
explore: auto
mixing: auto
changes: 4
_search_:
  explore: tag(log,interval(0.001,1))
  mixing: tag(log,interval(1e-9,0.1))
  rate_scale: tag(log,interval(0.1,300))
