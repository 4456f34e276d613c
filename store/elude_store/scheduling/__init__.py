"""Which slot works on which run, and how what it computes is committed."""
