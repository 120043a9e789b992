"""The posterior over the arms' true means."""
