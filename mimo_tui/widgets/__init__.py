"""Parts of the screen: data in, messages out."""
