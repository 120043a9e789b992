description: "Exponential weights for adversarial rewards"
target: .exponential:exp3
explore: auto
rate: auto
_search_:
  explore: tag(log,interval(0.0001,1))
  rate: tag(log,interval(0.0001,10))
