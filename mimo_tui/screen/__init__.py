"""The parts of the app that join widgets and dialogs to the host, and the app to the terminal."""
