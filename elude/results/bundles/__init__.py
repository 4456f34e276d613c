"""Bundles: the one format of saved runs and sweeps, as a zip file or unpacked in a folder."""
