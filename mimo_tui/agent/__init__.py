"""Messages, providers, the turn loop, tools and permissions. Knows no scheduler or Textual."""
