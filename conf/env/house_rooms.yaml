description: "The temperatures of 5 rooms of a house, by hour over 20 weeks"
defaults: [table, _self_]
path: bundled:house_rooms.csv
index: time
traffic: traffic
horizon: 50000
