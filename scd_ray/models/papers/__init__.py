"""The systems of Deibel and Löfflad and of Nath, from PAN 2021."""
