"""Tables of text: a picture in each row, or features."""
