description: "Means on independent random walks"
target: .families:RandomWalk
runs: 25
n_arms: 5
horizon: 10000
step: 0.004
reward: bernoulli  # or gaussian
sigma: 0.1
instance: null  # null for a new problem with each seed
