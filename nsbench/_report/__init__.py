"""Tables, figures and report.html, from stored results alone."""
