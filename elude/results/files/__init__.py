"""Results as files: saved runs, tables, strategies and reports."""
