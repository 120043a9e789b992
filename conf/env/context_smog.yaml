description: "Beijing's air in 3 classes, from the weather and the clock, by hour over 2 years"
defaults: [stream, _self_]
path: bundled:context_smog.csv.gz
label: air
time: time
