description: "Random means that rise each time their arm is pulled"
defaults: [rested_rotting, _self_]
target: .rested:RestedRising
