description: "Arms that launch, wear out and retire"
target: .turnover:Turnover
runs: 25
n_arms: 15  # in all
live: 5  # at once, and a few more while they hand over
horizon: 10000
wear: 0.5  # the share of its mean that an arm loses in an average life
reward: bernoulli  # or gaussian
sigma: 0.1
instance: null  # null for a new problem with each seed
