description: "Three Bernoulli arms; all change at each of four points (Besson 2019)"
defaults: [piecewise, _self_]
runs: 100
means:
  - [0.4, 0.5, 0.9]
  - [0.5, 0.4, 0.7]
  - [0.6, 0.3, 0.5]
  - [0.7, 0.2, 0.3]
  - [0.8, 0.1, 0.1]
