description: "SW-UCB with a window per arm, as in the FDSW-UCB paper, and with one window for all arms"
env: [movielens_stationary, movielens_abrupt, movielens_gradual, obd_stationary, obd_abrupt, obd_gradual]
runs: 20
policy:
  - sw_ucb: {alpha: 1.0, changes: env, per_arm: true, label: per_arm}
  - sw_ucb: {alpha: 1.0, changes: env, per_arm: false, label: global}
  # As many rewards in all as the windows per arm can hold: K times as long.
  - sw_ucb:
      {alpha: 1.0, changes: env, per_arm: false, window_scale: 9, label: global_long,
       only: [movielens_stationary, movielens_abrupt, movielens_gradual]}
  - sw_ucb:
      {alpha: 1.0, changes: env, per_arm: false, window_scale: 80, label: global_long,
       only: [obd_stationary, obd_abrupt, obd_gradual]}
