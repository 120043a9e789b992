description: "Random means, redrawn at random rounds"
target: .families:Switching
runs: 25
n_arms: 5
horizon: 10000
changes: 4
share: 0.5  # of the arms that each change redraws
reward: bernoulli  # or gaussian
sigma: 0.1
instance: null  # null for a new problem with each seed
