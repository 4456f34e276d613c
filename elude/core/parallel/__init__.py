"""Threads and child processes. `child.Child` is the one way in which elude starts a process."""
