description: "Random means, some of which jump in each round with probability T^-xi"
target: .geometric:Geometric
runs: 25
n_arms: 5
horizon: 10000
xi: 0.5
reward: bernoulli  # or gaussian
sigma: 0.1
instance: null  # null for a new problem with each seed
