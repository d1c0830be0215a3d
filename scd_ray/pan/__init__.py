"""PAN's problem, truth and solution files, and its official measures."""
