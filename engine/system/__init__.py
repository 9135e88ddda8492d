"""Files, processes and the machine: what any program needs."""
