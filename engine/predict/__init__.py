"""What a model makes of a person's own input."""
