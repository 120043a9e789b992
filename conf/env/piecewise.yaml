description: "Constant means between change points; set env.means"
target: .tables:Piecewise
runs: 25
horizon: 5000
means: [[0.4, 0.6], [0.6, 0.4]]  # a row per segment
change_points: null  # null for equal segments
reward: bernoulli  # or gaussian
sigma: 0.1
arm_names: null
reward_range: null
