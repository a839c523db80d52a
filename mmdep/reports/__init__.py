"""Run folders turned into terminal tables, HTML and LaTeX."""
