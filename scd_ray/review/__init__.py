"""From a class's submissions to pages that a teacher can show."""
