"""Read PAN's problem, truth and solution files, and compute its official measures."""
