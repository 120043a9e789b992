description: "How UEP's regret grows with the horizon, to set against its Theorem 1"
env:
  - smooth: {sweep: {horizon: [500, 1000, 2000]}}
  - abrupt: {sweep: {horizon: [500, 1000, 2000]}}
  - high_freq: {sweep: {horizon: [500, 1000, 2000]}}
  - balanced: {sweep: {horizon: [500, 1000, 2000]}}
policy: [uep]
runs: 8
