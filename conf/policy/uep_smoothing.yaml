description: "UEP with exponential smoothing in place of the network"
defaults: [uep, _self_]
predictor: smoothing
_search_:
  smoothing_rate: tag(log,interval(0.001,1))
  learning_rate: null
  replay_age: null
