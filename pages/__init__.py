"""One thin script for each page. Each defines `render`, which the navigation calls."""
