"""Train the general model from texts of known authors, and adapt it to a genre."""
