"""What a user gives a network to read."""
