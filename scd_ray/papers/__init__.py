"""The systems of two PAN 2021 papers, with all that only they need."""
