description: "Random means that fall each time their arm is pulled"
target: .rested:RestedRotting
runs: 25
n_arms: 5
horizon: 10000
pulls: 0.1  # in which a typical arm makes 63% of its change
reward: bernoulli  # or gaussian
sigma: 0.1
instance: null  # null for a new problem with each seed
