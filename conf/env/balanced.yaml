description: "Four close, noisy arms that take turns to lead (UEP paper)"
target: .synthetic:balanced
runs: 25
horizon: 1000
d: 0.7
noise: 0.08
