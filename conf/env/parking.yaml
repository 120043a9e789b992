description: "The free share of 8 Birmingham car parks, by half hour of the daytime over 11 weeks"
defaults: [table, _self_]
path: bundled:parking.csv
index: time
traffic: traffic
horizon: 50000
