"""Everything that needs TensorFlow, which is loaded only in child processes."""
