"""Choosing a run, and what pages say of its condition."""
