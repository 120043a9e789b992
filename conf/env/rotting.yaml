description: "Random means that only fall"
target: .drifting:Rotting
runs: 25
n_arms: 5
horizon: 10000
drift_length: 0.25
reward: bernoulli  # or gaussian
sigma: 0.1
instance: null  # null for a new problem with each seed
