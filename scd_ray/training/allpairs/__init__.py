"""Training the main model."""
