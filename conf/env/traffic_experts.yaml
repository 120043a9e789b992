description: "The accuracy of 5 forecasts of a motorway's traffic, by hour over 16 weeks"
defaults: [table, _self_]
path: bundled:traffic_experts.csv
index: time
traffic: traffic
horizon: 50000
