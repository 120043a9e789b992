description: "Four arms with fixed means and little noise (UEP paper)"
target: .synthetic:static
runs: 25
horizon: 1000
noise: 0.02
