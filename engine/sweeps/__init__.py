"""Many runs from one plan: a search for good settings, or one setting over several seeds."""
