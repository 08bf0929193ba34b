"""Compares Verbatim with other MPI libraries. bench/compare runs it."""
