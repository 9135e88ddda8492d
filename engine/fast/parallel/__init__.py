"""Data-parallel training: a process for each core, over shared memory."""
