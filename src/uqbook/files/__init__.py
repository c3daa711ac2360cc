"""Users' files in, finished files out. A file that could be read in two ways is refused, never guessed."""
