description: "Your own pools file, from 'nsbench data'; set env.path"
target: .pools:PoolsEnvironment
reads: pools
runs: 25
path: null
horizon: 100000
drift: none          # or abrupt or gradual, to swap the best and worst arms
change_points: null  # null for the FDSW-UCB paper's schedule
drift_length: 0.1    # of a gradual swap
reward_range: null
