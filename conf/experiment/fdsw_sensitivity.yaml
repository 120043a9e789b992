description: "How D-UCB depends on gamma and SW-UCB on its window, in the FDSW-UCB paper's scenarios"
env: [movielens_stationary, movielens_abrupt, movielens_gradual, obd_stationary, obd_abrupt, obd_gradual]
runs: 10
curve_points: 100
policy:
  - discounted_ucb: {alpha: 1.0, sweep: {gamma: [0.99, 0.999, 0.9999, 0.99999, 0.999999]}}
  - sw_ucb: {alpha: 1.0, per_arm: true, sweep: {window: [30, 100, 300, 1000, 3000, 10000, 30000]}}
