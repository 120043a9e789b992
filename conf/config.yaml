# The keys of `nsbench run`, with their defaults.
defaults:
  - _self_
  - env: null        # environments, from conf/env
  - policy: null     # policies, from conf/policy
  - experiment: null # a saved grid, from conf/experiment

runs: null         # seeds 0..runs-1; null for each environment's own number
seed: null         # named seeds instead
n_jobs: null       # workers; null for all cores
out: null          # null for a new folder under outputs/
overwrite: false   # replace other results in `out`
cache: true        # false recomputes every run
cache_dir: null    # null for outputs/.cache
curve_points: 1000 # rounds at which curves and traces are stored
trace: false       # also store what policies such as uep based each choice on
compiled: true     # false runs the same policies as plain Python, for debugging
backend: local     # or dask
address: null      # the Dask scheduler, as tcp://HOST:PORT
