"""What a report says and shows, a topic to a module. `standard.py` puts them in order."""
