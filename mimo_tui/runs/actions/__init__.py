"""What a task does when it fires, one module for each kind."""
