"""Players that choose through the rules alone. None ever sees the dice to come."""
