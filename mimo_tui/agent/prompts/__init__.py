"""Text for the model that comes from files: instructions, commands, skills and mentions."""
