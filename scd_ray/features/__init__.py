"""Turn paragraphs into the arrays that the shipped models read."""
