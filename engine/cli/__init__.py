"""The command line: `glassnet`, or `python -m engine` in a checkout."""
