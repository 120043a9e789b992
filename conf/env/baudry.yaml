description: "Three Bernoulli arms, and two changes of the best (Baudry, Russac and Cappé 2021)"
defaults: [piecewise, _self_]
runs: 100
horizon: 10000
means:
  - [0.5, 0.3, 0.4]
  - [0.3, 0.7, 0.2]
  - [0.5, 0.3, 0.6]
change_points: [0.3, 0.5]
