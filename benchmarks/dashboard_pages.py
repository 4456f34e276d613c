"""How soon pages are usable in Chromium, with 10,000 runs stored and with a run of 500,000 iterations."""

import tempfile
from pathlib import Path

import numpy as np

import elude
from benchmarks.baselines.stored_runs import store_finished
from benchmarks.timing import print_table
from tests.browsing import Visit, chromium
from tests.serving import Server
from tests.specs import small_world

STORED, SHORT, LONG, ROUNDS = 10_000, 5_000, 500_000, 3
WHEN_SHOWN = "(selector) => document.querySelector(selector) && Date.now()"
MAIN_CHART, LAST_CHART = "[data-chart=fitness] .scatterlayer path", "[data-chart=diversity] .scatterlayer path"


def fill(folder):
    """The long runs repeat a real one, with all its columns and events. Gives their ids."""
    learner = {"kind": "elude", "archive": {"threshold": 0.1}}
    real = elude.run(small_world(SHORT, learner=learner))
    columns = {name: values for name, values in real.metrics.items() if name != "iteration"}
    store_finished(folder, small_world(100), [{name: columns[name][:100] for name in ("best", "held_out")}] * STORED)

    events = []
    for repeat in range(LONG // SHORT):
        for event in real.events:
            entry = {"entry": event["entry"] + 100 * repeat} if "entry" in event else {}
            events.append(event | entry | {"id": len(events) + 1, "iteration": event["iteration"] + repeat * SHORT})
    long = {name: np.tile(values, LONG // SHORT) for name, values in columns.items()}
    strategies = dict.fromkeys(range(10, LONG + 1, 10), real.strategies[SHORT])
    return store_finished(folder, small_world(LONG, learner=learner), [long] * ROUNDS, events, strategies), len(events)


def main():
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        ids, events = fill(Path(scratch))
        with Server(Path(scratch)) as server:
            page = Visit(browser, server.url).page

            def shown(path, *selectors):
                page.goto("about:blank")
                # The page's own clock would miss the first of its two requests, which finds the browser's key.
                start = page.evaluate("(url) => { location.assign(url); return Date.now(); }", server.url + path)
                moments = [page.wait_for_function(WHEN_SHOWN, arg=selector).json_value() for selector in selectors]
                return [(moment - start) / 1e3 for moment in moments]

            # As for a returning reader, the scripts are in the browser's cache. No timed page is in the server's.
            other = server.finish(small_world())["id"]
            for _ in range(3):
                shown(f"/runs/{other}?token={server.token}", LAST_CHART)
            lists = [shown(f"/?page={100 + turn}", ".pager") for turn in range(ROUNDS)]
            searches = [shown(f"/?search=run-{turn + 5}&sort=name", ".pager") for turn in range(ROUNDS)]
            runs = [shown(f"/runs/{run_id}", "#phases table", MAIN_CHART, LAST_CHART) for run_id in ids]
    long = f"A run of {LONG:,} iterations and {events:,} events"
    cases = [f"The list, with {STORED:,} runs", "The list, searched and sorted by name"]
    cases += [f"{long}: summary and controls", "The same: main chart", "The same: every chart"]
    print_table(
        ["Page", "Seconds from the click, median of 3"],
        zip(cases, np.median(np.hstack([lists, searches, runs]), axis=0).tolist(), strict=True),
    )


if __name__ == "__main__":
    main()
