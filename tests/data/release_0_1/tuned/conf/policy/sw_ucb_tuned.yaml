description: sw_ucb, tuned
defaults:
- sw_ucb
- _self_
window: 40
