"""Turn a class's submissions into pages that a teacher can read and show."""
