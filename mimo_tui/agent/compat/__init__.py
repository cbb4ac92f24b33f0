"""What leans on the insides of a library. Its versions are pinned in pyproject.toml."""
