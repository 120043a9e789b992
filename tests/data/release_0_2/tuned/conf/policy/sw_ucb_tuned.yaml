description: sw_ucb, tuned
defaults:
- sw_ucb
- _self_
alpha: 0.153
window: 12
