"""The command line: `glassnet`, or `python -m engine` in a checkout."""

import os

# NumPy on a Mac uses Apple's Accelerate, which `one_blas_thread` cannot reach. It obeys only this
# variable, and only if that is set before NumPy loads.
os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
