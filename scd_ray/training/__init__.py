"""Recipes, and fitting, calibrating, searching and adapting models."""
