"""Colours that people with colour blindness can tell apart, on light and dark backgrounds."""

BLUE, ORANGE, GREEN, GREY = "#2b83d6", "#e07b00", "#009e73", "#8a93a0"
TRAINING, VALIDATION = BLUE, ORANGE
SERIES = (
    *(BLUE, ORANGE, GREEN, "#cc79a7", "#56b4e9"),
    *("#c23b22", "#b8a800", "#7b5cd6", GREY, "#8c613c"),
)
CLASS_COLOURS = (*SERIES[:4], SERIES[7])
"""Of points in a plane: blue, orange, green, pink and purple."""
DIVERGING = ("#0b3d7a", "#3f8fce", "#f4f4f2", "#e8863a", "#8f2a0a")
"""Evenly spaced, from most negative through zero to most positive."""
