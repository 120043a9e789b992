"""From tables and sections to HTML, LaTeX, Markdown and JSON."""
