"""What the user is to be told, and the channels that tell them."""
