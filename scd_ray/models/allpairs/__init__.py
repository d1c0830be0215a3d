"""The all-pairs model: it scores all pairs of paragraphs together, then decodes one answer."""
