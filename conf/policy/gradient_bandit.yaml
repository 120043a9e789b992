description: "Gradient ascent on softmax preferences"
target: .exponential:gradient_bandit
step: 0.1
_search_:
  step: tag(log,interval(0.005,10))
