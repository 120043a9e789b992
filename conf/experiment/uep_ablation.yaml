description: "The UEP paper's Table 3: UEP with a fixed window, with no predictor, and with a fixed weight"
env: [static, high_freq, balanced]
policy:
  - uep
  - uep: {window: 20, label: "uep[window=20]"}
  - uep: {sweep: {weight: [0, 0.5]}}
