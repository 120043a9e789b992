description: Tuned settings
note: The policies whose labels end in _tuned were picked on seeds from 1000, which
  are not reported.
runs: 2
env:
- static:
    horizon: 50
    label: static
policy:
- sw_ucb:
    label: sw_ucb
- sw_ucb:
    alpha: 0.153
    window: 12
    label: sw_ucb_tuned
