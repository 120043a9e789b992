description: "MovieLens-1M ratings by 9 user clusters, with no drift"
defaults: [pools, _self_]
runs: 3
path: bundled:movielens_1m_pools.csv
