description: "Each mean is a share of the arm's last reward, played or not (Chen et al. 2023)"
target: .drifting:Autoregressive
runs: 25
n_arms: 5
horizon: 10000
persistence: 0.9
sigma: 0.2
instance: null  # null for a new problem with each seed
