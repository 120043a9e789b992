description: "Russac et al.'s 50 arms with 2 features each, whose weights jump three times"
target: .linear:Russac
runs: 25
n_arms: 50
horizon: 6000
drift: jumps
sigma: 1.0
