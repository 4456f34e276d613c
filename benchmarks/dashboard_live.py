"""How soon a computed point is on the chart, and how much fifty viewers slow a run."""

import asyncio
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.timing import print_table, side_by_side
from tests.browsing import Visit, chromium
from tests.serving import Server

VIEWERS, WATCHED_SECONDS = 50, 10
VIEW_EVERY_SECONDS, REPLAY_EVERY_SECONDS = VIEWERS / 5, 13.7
"""As the run page asks for them when it has that many viewers."""
WORLD = {"seed": 1, "problem": {"kind": "world", "phases": [{"tasks": "hunting", "iterations": 2500}]}}
CLOCK = '''
import time

import elude


class ClockSettings(elude.Settings):
    iterations: int = 1_000_000


class Clock(elude.Problem):
    """A candidate's fitness is the time at which it was scored."""

    kind = "clock"
    Settings = ClockSettings

    def bounds(self):
        return [0] * 77, [1] * 77

    def evaluate(self, batch):
        time.sleep(0.003)
        return [time.time()] * len(batch)
'''
DELAYS = """(seconds) => new Promise((resolve) => {
    const [plot, delays] = [document.querySelector("[data-chart=fitness] .plot"), []];
    let newest;
    plot.on("plotly_afterplot", () => {
        const times = plot._fullData.find((trace) => trace.name === "best").y;
        for (const time of times) if (time > newest) delays.push(Date.now() / 1000 - time);
        newest = times.at(-1);
    });
    setTimeout(() => resolve(delays), seconds * 1000);
})"""


def delays_to_the_chart(server):
    run = server.submit({"problem": "clock"})
    with chromium() as browser:
        visit = Visit(browser, server.url)
        visit.page.goto(f"{server.url}/runs/{run}?token={server.token}")
        visit.wait_until_drawn("diversity", "lines.diversity.x?.length > 300")
        delays = visit.page.evaluate(DELAYS, WATCHED_SECONDS)
    server.post(f"/api/runs/{run}/cancel")
    return delays


async def fetch(server, path):
    """A bare client that reads and discards, because real viewers' browsers are not on the server's cores.

    Each request has its own connection, since the server closes one that is idle for as long as a viewer's is.
    """
    reader, writer = await asyncio.open_connection("127.0.0.1", server.port, limit=2**22)
    headers = f"Host: 127.0.0.1\r\nConnection: close\r\nAuthorization: Bearer {server.token}\r\n"
    writer.write(f"GET {path} HTTP/1.1\r\n{headers}\r\n".encode())
    answer = await reader.read()
    assert answer.startswith(b"HTTP/1.1 200"), answer[:500]
    writer.close()


async def watch(server, run, viewer):
    ended = asyncio.create_task(fetch(server, f"/api/runs/{run}/stream?columns=held_out,best,mean"))
    share = (viewer + 1) / VIEWERS
    next_replay = time.monotonic() + 1 + share * REPLAY_EVERY_SECONDS
    await asyncio.wait([ended], timeout=share * VIEW_EVERY_SECONDS)
    while not ended.done():
        # Three sizes of window, each of which needs its own figures.
        await fetch(server, f"/views/runs/{run}?width={700 + 100 * (viewer % 3)}&side_width=600")
        if time.monotonic() > next_replay:
            next_replay += REPLAY_EVERY_SECONDS
            await fetch(server, f"/views/runs/{run}/replay")
        await asyncio.wait([ended], timeout=VIEW_EVERY_SECONDS)
    ended.result()


async def watched_run(server, viewers):
    run = server.submit(WORLD)
    await asyncio.gather(
        fetch(server, f"/api/runs/{run}/stream?columns=held_out"),
        *(watch(server, run, each) for each in range(viewers)),
    )


def main():
    with tempfile.TemporaryDirectory() as scratch:
        (plugin := Path(scratch) / "clock.py").write_text(CLOCK)
        with Server(Path(scratch), "--plugin", plugin) as server:
            delays = delays_to_the_chart(server)
            print_table(
                ["From computed to drawn, in seconds", "Median", "99th percentile", "Longest"],
                [[f"{len(delays):,} points", *np.percentile(delays, [50, 99, 100]).tolist()]],
            )
            warm = server.finish(
                WORLD | {"problem": {"kind": "world", "phases": [{"tasks": "hunting", "iterations": 10}]}}
            )
            server.get(f"/views/runs/{warm['id']}/replay")
            seconds = side_by_side({n: lambda n=n: asyncio.run(watched_run(server, n)) for n in (0, VIEWERS)}, rounds=3)
    print_table(
        ["Live viewers", "Seconds for the run", "Slower by"],
        [[viewers, time, f"{time / seconds[0] - 1:.1%}"] for viewers, time in seconds.items()],
    )


if __name__ == "__main__":
    main()
