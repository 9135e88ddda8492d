"""Checking the maths: against finite differences, the fast twins and Keras."""
