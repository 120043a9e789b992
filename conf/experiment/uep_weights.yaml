description: "The UEP paper's Table 2: traces of UEP's errors and weight on high_freq, for three values of d"
env:
  - high_freq: {sweep: {d: [0.7, 1.0, .inf]}}
policy: [uep]
trace: true
