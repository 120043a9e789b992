"""From numbers to Matplotlib figures, and from those to PNG and PDF."""
