"""The hash of outside code, which stands in a run's identity where a built-in kind has only its version."""
