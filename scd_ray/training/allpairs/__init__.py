"""Train the all-pairs network."""
