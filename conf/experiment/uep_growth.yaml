description: "How UEP's regret grows with the horizon, to set against its Theorem 1"
env:
  - smooth: {sweep: {horizon: [1000, 2000, 4000]}}
  - abrupt: {sweep: {horizon: [1000, 2000, 4000]}}
  - high_freq: {sweep: {horizon: [1000, 2000, 4000]}}
  - balanced: {sweep: {horizon: [1000, 2000, 4000]}}
policy: [uep]
runs: 8
