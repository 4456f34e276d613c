"""A plug-in whose pace a test controls. Its results depend on none of the settings that do so."""

import os
import signal
import time
from pathlib import Path
from typing import Literal

import elude

BRAKED_SECONDS = 0.002


class PacedSettings(elude.Settings):
    iterations: int = 1000
    seconds: float = 0
    """Sleep for each candidate."""
    folder: str = ""
    """While the file `brake` is in it, candidates get ever slower. While `hold` is, an evaluation does not end."""
    kills: Literal["nothing", "slot", "worker"] = "nothing"
    """Stands in for the kernel's answer to a lack of memory."""


class Paced(elude.Problem):
    """A hill that moves."""

    kind = "paced"
    Settings = PacedSettings

    def bounds(self):
        return [-1, -1], [1, 1]

    def evaluate(self, batch):
        settings, slot = self.settings, os.getppid()
        if settings.kills == "slot":
            os.kill(slot, signal.SIGKILL)
        if settings.kills == "worker":
            os.kill(int(Path(f"/proc/{slot}/stat").read_text().rpartition(")")[2].split()[1]), signal.SIGKILL)
        if settings.folder:
            folder = Path(settings.folder)
            (folder / f"slot-{slot}").write_text(str(batch.iteration))
            if (folder / "brake").exists():
                time.sleep(BRAKED_SECONDS * len(batch) * (1 + (batch.iteration / 25) ** 2))
            while (folder / "hold").exists():
                (folder / "held").touch()
                time.sleep(0.02)
        if settings.seconds:
            time.sleep(settings.seconds * len(batch))
        # The place of each row counts, so a chunk that lost it would change the result.
        offsets = [(batch.index + row) % 7 * 1e-3 + batch.iteration // 50 % 3 * 0.3 for row in range(len(batch))]
        return 1 - (batch.candidates[:, 0] - offsets) ** 2 - batch.candidates[:, 1] ** 2
