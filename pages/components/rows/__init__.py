"""Views of datasets of rows: tables and points."""
