description: "Rain or dry, from 8 measures of the weather, on 18,159 days"
defaults: [stream, _self_]
path: bundled:context_rain.csv.gz
label: rain
