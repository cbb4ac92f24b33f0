"""The wire formats in which providers are asked for a reply."""
