"""Results into and out of a store: bundles and backups."""
