"""Results as data: a run and a sweep, the one format in which they are saved, and exports."""
