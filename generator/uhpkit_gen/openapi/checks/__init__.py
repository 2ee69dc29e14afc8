"""The checks that `validation` runs.

Each yields an error for a flaw that could change the output. Any other flaw it mends or
removes, with a warning, so that later stages read only what is valid.
"""
