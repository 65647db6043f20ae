"""The HTML report: findings in plain words, plots, and the page."""
