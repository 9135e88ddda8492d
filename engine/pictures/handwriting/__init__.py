"""Finding the ink on a page, and framing it."""
