description: "Gradient ascent on softmax preferences"
target: .exponential:gradient_bandit
step: 0.1
