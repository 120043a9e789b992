description: "Two arms on opposite sine waves (after Besbes, Gur and Zeevi 2014)"
target: .drifting:Sinusoid
runs: 25
horizon: 10000
variation: 3.0
reward: bernoulli  # or gaussian
sigma: 0.1
