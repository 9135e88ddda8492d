"""Tables of text with a picture in each row."""
