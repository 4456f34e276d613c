"""What every other part of the library builds on."""
