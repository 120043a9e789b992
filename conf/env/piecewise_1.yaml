description: "Three Bernoulli arms; one changes at each of four points (Besson 2019)"
defaults: [piecewise, _self_]
runs: 100
means:
  - [0.3, 0.5, 0.9]
  - [0.3, 0.2, 0.9]
  - [0.3, 0.2, 0.1]
  - [0.7, 0.2, 0.1]
  - [0.7, 0.5, 0.1]
