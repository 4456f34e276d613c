"""What is done to every request and response, so that no route has to."""
