"""The parts of `nsbench.Bandit`. The journal is the only record, and a policy's state follows from it.

inputs         checks what a caller gives
settings       what a journal was started with
served_policy  builds and compiles the policy at any size
places         turns arms' names into numbers
features       turns contexts into numbers
player         the policy at one size, brought up to date from the journal
plans          when it needs another size, and which
tables         the estimates and the log
"""
