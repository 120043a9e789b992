description: "auto with one part switched off at a time"
runs: 100
env:
  - switching: {changes: 0, label: "stationary"}
  - switching
  - random_walk
  - seasonal
  - rare_clicks
  - piecewise: {horizon: 10000, means: [[0.6, 0.5, 0.2], [0.6, 0.5, 0.85]], label: "sleeper"}
  - abrupt
  - high_freq
policy:
  - auto
  - auto: {drift_odds: 0, label: "no drift models"}
  - auto: {prior_jumps: 0, label: "no jumps"}
  - auto: {recheck: 0, label: "no recheck"}
  - auto: {contagion: 0, label: "no contagion"}
  - auto: {staleness: 0, label: "no staleness"}
  - auto: {skew: 0, label: "no skew"}
  - auto: {optimism: 0, label: "no optimism"}
