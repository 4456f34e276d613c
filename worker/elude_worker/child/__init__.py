"""What happens inside a slot's process."""
