"""Where a call runs: the array libraries, their devices, and copies of host arrays."""
