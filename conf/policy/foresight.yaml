description: "auto, with a forecast from the cycles that it finds in each arm; needs no tuning"
defaults: [auto, _self_]
target: .foresight.policy:foresight
parts:
  tracker: .auto.policy:auto
# One setting for every environment. docs/evidence/foresight.md says how it was chosen.
occam: 0.5
scepticism: 4.0
prior_size: 0.1
sharing: true
cycle_staleness: 0.65
cycle_recheck: 0.06
