description: "Means on several repeating waves of random shapes and periods"
target: .families:Cycles
runs: 25
n_arms: 5
horizon: 10000
waves: 2
shared: 0.5  # the chance that all arms have the same period for a wave
fewest_cycles: 5.0
most_cycles: 100.0
shape: mixed  # or sine, triangle, square, sawtooth, pulse
amplitude: 0.3
changes: 0
reward: bernoulli  # or gaussian
sigma: 0.1
instance: null  # null for a new problem with each seed
