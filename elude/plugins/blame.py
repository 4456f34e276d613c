"""Only until `elude.gym` imports this from its new place."""

from elude.core.blame import explain as explain
