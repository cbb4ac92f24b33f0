"""What a tool needs, and the rules that cover it."""
