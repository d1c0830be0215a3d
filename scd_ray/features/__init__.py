"""Paragraphs to arrays."""
