description: "Clicks on 80 items of the Open Bandit Dataset, with two gradual swaps"
defaults: [obd_stationary, _self_]
drift: gradual
