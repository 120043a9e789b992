description: "Clicks on 80 items of the Open Bandit Dataset, with no drift"
defaults: [pools, _self_]
runs: 3
path: bundled:obd_random_all_pools.csv
