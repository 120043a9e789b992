description: "A window estimator mixed with a diffusion forecaster (UEP paper)"
target: .uep.policy:uep
parts:
  forecaster: .uep.policy:built_in_predictor
predictor: ddpm  # or ddpm_recency, smoothing, recent_mean, cycles, or my_file.py:MyPredictor
window: adaptive  # or a number of rounds
weight: adaptive  # or a fixed lambda
delta: 0.05
train_every: 1
device: cpu  # any other runs the torch definition, as policy.backend=torch does
smoothing_rate: 0.5
# Fitted by scripts/fitting/uep.py.
c_w: 11.0
sigma: 0.085
c_e: 0.2
error_rate: 0.3
variance_share: 0.092
learning_rate: 0.0015
replay_age: 40.0
_search_:
  c_w: tag(log,interval(0.5,5000))
  sigma: tag(log,interval(0.003,0.5))
  c_e: tag(log,interval(0.003,3))
  variance_share: tag(log,interval(0.003,1))
  error_rate: tag(log,interval(0.003,1))
  learning_rate: tag(log,interval(0.0001,0.03))
  replay_age: tag(log,interval(2,500))
