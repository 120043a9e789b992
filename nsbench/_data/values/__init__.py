"""From columns of text to numbers, money, times and names."""
