"""What a learner plays against: losses, delays, and the facts of the game that they make together."""
