description: "Clicks on 80 items of the Open Bandit Dataset, with four abrupt swaps"
defaults: [obd_stationary, _self_]
drift: abrupt
