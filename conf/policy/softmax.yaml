description: "Boltzmann exploration on the means"
target: .compose:Composed
parts:
  memory: .memories:all_history
  rule: .exponential:boltzmann
temperature: 0.1
_search_:
  temperature: tag(log,interval(0.001,1))
