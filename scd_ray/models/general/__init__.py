"""The default model, for real documents: it weighs a gap in style and a break in cohesion."""
