"""What was said: the transcript that people see, and the messages that the model is sent."""
