"""Celery tasks that advance runs in leased slices, and maintenance that recovers from faults.

A worker is one main process (`worker`, `broker`, `pool`, `slots`, `maintenance`) and a `child` process for each slot.
The embedded worker is the same, with the server as its main process.
"""
