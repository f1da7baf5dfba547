"""Users' own learners and worlds: finding their source, naming it by a digest, and importing it."""
