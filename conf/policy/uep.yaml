description: "A window estimator mixed with a diffusion forecaster (UEP paper)"
target: .uep.policy:uep
parts:
  forecaster: .uep.policy:built_in_predictor
predictor: ddpm  # or ddpm_recency, smoothing, or my_file.py:MyPredictor
window: adaptive  # or a number of rounds
weight: adaptive  # or a fixed lambda
delta: 0.05
train_every: 1
device: cpu
smoothing_rate: 0.5
# Fitted by scripts/tune_uep.py.
c_w: 25.0
sigma: 0.1
c_e: 0.23
error_rate: 0.48
variance_share: 0.11
learning_rate: 0.0012
replay_age: 33.0
