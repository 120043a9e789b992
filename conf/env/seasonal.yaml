description: "Means on sine waves with random levels and phases"
target: .families:Seasonal
runs: 25
n_arms: 5
horizon: 10000
period: 0.25
amplitude: 0.25
reward: bernoulli  # or gaussian
sigma: 0.1
instance: null  # null for a new problem with each seed
