runs: 2
curve_points: 2
env.horizon: 60
env:
  - pools: {path: pools.csv}
  - table: {path: means.csv}
  - obd_gradual: {path: "bundled:movielens_1m_pools.csv", label: bundled}
policy:
  - discounted_kl: {sweep: {gamma: [0.9, 0.99]}}
  - cautious
  - greedy: {only: [table]}
  - uep_last
