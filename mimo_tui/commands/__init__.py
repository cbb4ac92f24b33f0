"""The cron verbs and the slash commands, each defined once."""
