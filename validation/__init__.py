"""The evidence: the benchmark, the stress runs, and the command that regenerates every figure and table."""
