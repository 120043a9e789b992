description: "Untuned policies on nine real series, with their own clocks and traffic"
runs: 8
env:
  - melbourne_hourly
  - auckland_hourly
  - parking
  - house_rooms
  - traffic_experts
  - auckland_daily
  - flights_nyc
  - flights_hubs
  - retail
policy:
  - auto_context
  - auto
  - foresight
  - hourly_ts
  - thompson
  - discounted_ts
  - sw_ucb
  - glr_klucb
