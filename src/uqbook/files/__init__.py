"""Users' files in, finished files out. The readers follow the manual's rules, and say what they took and left out."""
