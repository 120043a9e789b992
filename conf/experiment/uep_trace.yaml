description: "The UEP paper's Figure 2: one traced run on smooth with d = 0.7"
env:
  - smooth: {d: 0.7}
policy: [uep]
runs: 1
trace: true
