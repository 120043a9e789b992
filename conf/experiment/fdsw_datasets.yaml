description: "The FDSW-UCB paper's Tables 1 and 2: six policies on MovieLens and the Open Bandit Dataset"
note: >-
  The paper gives neither gamma nor the window. Gamma was fitted to its tables, and the window follows the
  rule in its authors' code, which is told the number of changes.
env: [movielens_stationary, movielens_abrupt, movielens_gradual, obd_stationary, obd_abrupt, obd_gradual]
policy:
  - ucb1: {alpha: 1.0, clock: memory}
  - discounted_ucb: {alpha: 1.0, gamma: 0.999995}
  - sw_ucb: {alpha: 1.0, per_arm: true, changes: env}
  - fdsw_ucb_min: {changes: env}
  - fdsw_ucb_mean: {changes: env}
  - fdsw_ucb_max: {changes: env}
