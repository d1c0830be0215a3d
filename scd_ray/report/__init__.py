"""Present analyses for people to read: in the terminal, as HTML, and as a spreadsheet."""
