"""Cutting a photographed object out of its background."""
