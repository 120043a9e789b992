description: "Your own class; set policy.target=my_policy.py:MyPolicy"
target: null
