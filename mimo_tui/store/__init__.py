"""The SQLite file and the locks that all processes share."""
