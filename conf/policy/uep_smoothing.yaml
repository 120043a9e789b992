description: "UEP with exponential smoothing in place of the network"
defaults: [uep, _self_]
predictor: smoothing
