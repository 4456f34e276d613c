import asyncio
from itertools import count

from elude_api import stream_hub


def test_viewers_share_a_read_until_they_are_roused(monkeypatch):
    monkeypatch.setattr(stream_hub, "TICK_SECONDS", 1e9)
    viewers, reads = stream_hub.StreamHub(), count()

    async def view():
        with viewers.viewing("run"):
            first = await viewers.shared("run", next, reads)
            await viewers.wait("run")
            return first, await viewers.shared("run", next, reads)

    async def main():
        both = asyncio.gather(view(), view())
        while not (await asyncio.wait([both], timeout=0.05))[0]:
            await asyncio.to_thread(viewers.rouse)
        return await both

    assert asyncio.run(main()) == [(0, 1), (0, 1)]
    assert not viewers.viewers
