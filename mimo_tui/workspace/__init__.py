"""Where a turn's commands run and its files change."""
