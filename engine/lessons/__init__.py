"""The numbers and experiments behind the Learn page."""
