"""The report's tables, and their forms as text, HTML, Markdown, LaTeX and CSV."""
