"""Running a spec in this process, and what comes of it. A server drives the same experiments from `elude_worker`."""
