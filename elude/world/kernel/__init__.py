"""The world's rules as one compiled vector kernel. `play` is its entry; `layout` says how worlds lie in memory."""
