"""foresight: auto's tracking, with a forecast from each arm's cycles for as long as that predicts better."""
