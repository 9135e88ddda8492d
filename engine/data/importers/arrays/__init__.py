"""Pictures that come as arrays: IDX and NumPy files."""
