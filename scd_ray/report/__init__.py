"""An analysis for people to read: in the terminal, and as HTML."""
