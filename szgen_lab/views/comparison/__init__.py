"""Comparisons and scaling runs as tables, charts and notebook outputs."""
