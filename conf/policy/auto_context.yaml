description: "auto, with a forecast from the hour, the weekday and what all arms share; needs no tuning"
defaults: [auto, _self_]
target: .auto_context.policy:auto_context
parts:
  tracker: .auto.policy:auto
# One setting for every environment. docs/evidence/auto-context.md says how it was chosen.
prior_level: 0.1
prior_drift: 0.0036
prior_calendar: 0.0049
prior_shared: 0.73
forecast_optimism: 1.4
forecast_staleness: 0.3
most_trust: 3.2
most_doubt: 0.83
