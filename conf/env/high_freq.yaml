description: "Four arms on fast waves (UEP paper)"
target: .synthetic:high_freq
runs: 25
horizon: 1000
d: 0.6
noise: 0.1
