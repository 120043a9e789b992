description: "foresight with one part switched off at a time"
runs: 25
env:
  - cycles: {label: "clicks"}
  - cycles: {reward: gaussian, label: "quiet"}
  - cycles: {reward: gaussian, changes: 4, label: "quiet with jumps"}
  - seasonal
  - switching
policy:
  - foresight
  - foresight: {sharing: false, label: "no sharing"}
  - foresight: {occam: -3, label: "a low penalty"}
  - foresight: {scepticism: -1000000, label: "always believes"}
  - foresight: {cycle_recheck: 0, label: "no recheck"}
  - auto
