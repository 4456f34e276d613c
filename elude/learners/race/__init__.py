"""`race`: one small evolution strategy for each known peak, raced against each other after every change."""
