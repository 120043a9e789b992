description: "Four arms that all jump four times (UEP paper)"
target: .synthetic:abrupt
runs: 25
horizon: 1000
d: 0.8
noise: 0.08
change_points: null  # null for five equal phases
