"""Running outside code in child processes, so that its faults cannot take a server with them."""
