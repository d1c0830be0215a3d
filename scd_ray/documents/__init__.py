"""Read files and tables of any supported format, and split their text into paragraphs."""
