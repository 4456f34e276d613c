"""What one animat knows and does, for tables, pictures and replays."""
