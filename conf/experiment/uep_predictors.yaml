description: "What UEP's diffusion model earns, beside the recency features and exponential smoothing"
env: [static, smooth, abrupt, high_freq, balanced]
policy: [uep, uep_recency, uep_smoothing]
