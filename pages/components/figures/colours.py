"""Colours that people with colour blindness can tell apart, on light and dark backgrounds."""

BLUE, ORANGE, GREEN, GREY = "#2b83d6", "#e07b00", "#009e73", "#8a93a0"
TRAINING, VALIDATION = BLUE, ORANGE
SERIES = (
    *(BLUE, ORANGE, GREEN, "#cc79a7", "#56b4e9"),
    *("#c23b22", "#b8a800", "#7b5cd6", GREY, "#8c613c"),
)
CLASS_COLOURS = (*SERIES[:4], SERIES[7])
"""Of points in a plane: blue, orange, green, pink and purple."""
DIVERGING = ("#1560d0ff", "#2b83d6a6", "#8a93a01f", "#e87d08a6", "#e0560aff")
"""Evenly spaced, from most negative to most positive. Zero is nearly clear, to suit any theme."""
