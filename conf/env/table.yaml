description: "Your own CSV of means, a row per round; set env.path"
target: .tables:Table
reads: means
runs: 25
path: null
horizon: null  # null for the number of rows
reward: bernoulli  # or gaussian
sigma: 0.1
reward_range: null
