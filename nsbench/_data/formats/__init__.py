"""From a file of any format to columns of text. `sheets.py` picks the format's reader."""
