description: "What UEP's diffusion model earns, beside four other forecasts and none"
env: [static, smooth, abrupt, high_freq, balanced]
policy:
  - uep
  - uep_recency
  - uep_smoothing
  - uep: {predictor: recent_mean, label: "uep[predictor=recent_mean]"}
  - uep: {predictor: cycles, label: "uep[predictor=cycles]"}
  - uep: {weight: 0, label: "uep[weight=0]"}
