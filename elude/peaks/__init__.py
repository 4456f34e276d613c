"""The Moving Peaks benchmark (Branke 1999), and its generalized form."""
