"""What a page remembers, and what a click acts on."""
