"""Where the user's files are, and their settings."""
