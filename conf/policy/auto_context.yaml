description: "auto, with a forecast from the hour, the weekday and what all arms share; needs no tuning"
defaults: [auto, _self_]
target: .auto_context.policy:auto_context
parts:
  tracker: .auto.policy:auto
# One setting for every environment. docs/evidence/real-drift.md says how it was chosen.
prior_level: 0.1
prior_drift: 0.003
prior_calendar: 0.02
prior_shared: 1.0
forecast_optimism: 1.2
forecast_staleness: 0.5
most_trust: 3.0
most_doubt: 1.0
