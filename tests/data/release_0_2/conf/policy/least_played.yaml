_target_: nsbench.policies.Composed
memory: {_target_: nsbench.policies.memories.sliding_window, window: 7}
rule: {_target_: mine.py:LeastPlayed}
