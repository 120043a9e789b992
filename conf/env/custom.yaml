description: "Your own class; set env.target=my_env.py:MyEnv"
target: null
runs: 25
horizon: 1000
