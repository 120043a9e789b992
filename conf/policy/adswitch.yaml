description: "Successive elimination that checks the dropped arms, and restarts at a change"
target: .literature.adswitch:adswitch
c1: 1.0
test_scale: 1.0
explore_scale: 1.0
