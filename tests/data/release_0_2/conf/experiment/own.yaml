runs: 2
curve_points: 2
env.horizon: 60
env: [turnover, {switching: {batch: 5}}]
policy:
  - least_played
  - two_views
  - foresight
  - sw_ucb: {changes: env}
  - glr_klucb
