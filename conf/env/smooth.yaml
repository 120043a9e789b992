description: "Four arms on slow, overlapping waves (UEP paper)"
target: .synthetic:smooth
runs: 25
horizon: 1000
d: 1.2
noise: 0.1
