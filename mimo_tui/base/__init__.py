"""What every package may use: the clock, errors, text, redaction, the log and processes."""
