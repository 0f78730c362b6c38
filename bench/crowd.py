#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = ["aiohttp", "jiwer", "numpy", "scipy", "soundfile", "whisper-normalizer"]
# ///
"""Many open sockets, on a few of which people stop speaking at the same moment.

It plays the language model as voicebench.py does. All traffic stays on loopback. Linux only.
"""

import argparse
import asyncio
import json
import os
import re
from pathlib import Path

import aiohttp
import jiwer
import numpy as np
from voicebench import RATE, Bench, Room, ScriptedModel, normalize, now, percentiles


def resident_kib(process: int) -> int:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0])


async def turn(room: Room, clip: dict, ends_after: float) -> float | None:
    await room.wait(ends_after - clip["end"])
    ended = await room.say(clip["sound"]) + clip["end"]
    first = await room.reply_after(ended, 20)
    await room.settle()
    return None if first is None else first - ended


async def keep_listening(room: Room) -> None:
    while True:
        await room.step()


async def run(args: argparse.Namespace) -> None:
    model = ScriptedModel(args.seed)
    runner = await model.start(4600)
    headers = {"Authorization": f"Bearer {os.environ['LANTERN_TOKEN']}"}
    before = resident_kib(args.pid)
    async with aiohttp.ClientSession(headers=headers) as http:
        url = f"ws://127.0.0.1:{args.port}/ws/audio?in_rate={RATE}&out_rate={RATE}"
        rooms = [Room(await http.ws_connect(url), seed) for seed in range(args.sockets)]
        await asyncio.gather(*(room.wait(2) for room in rooms))
        each = (resident_kib(args.pid) - before) / args.sockets
        talkers, others = rooms[: args.talkers], rooms[args.talkers :]
        streams = [asyncio.create_task(keep_listening(room)) for room in others if args.live]
        clips = Bench(rooms[0], model, args).clips("speech", "read", "orders")
        waits, truths, guesses = [], [], []
        for start in range(0, len(clips), args.talkers):
            group = list(zip(talkers, clips[start:]))
            for room in talkers:
                room.clock = now()
            longest = max(clip["end"] for _, clip in group)
            waits += await asyncio.gather(*(turn(room, clip, longest) for room, clip in group))
            truths += [normalize(clip["text"] or "") for _, clip in group]
            guesses += [normalize(room.take_transcript()) for room, _ in group]
        for stream in streams:
            stream.cancel()
    await runner.cleanup()
    answered = [wait for wait in waits if wait is not None]
    known = np.flatnonzero([bool(truth) for truth in truths])
    print(json.dumps({
        "turns": len(waits),
        "unanswered": len(waits) - len(answered),
        "strays": sum(bool(room.heard or room.transcripts or len(room.queue)) for room in others),
        **percentiles(answered),
        "wer": round(jiwer.wer([truths[n] for n in known], [guesses[n] for n in known]), 3),
        "kib_a_socket": round(each),
    }))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pid", type=int, required=True, help="the gateway's process")
    parser.add_argument("--data", type=Path, required=True, help="see docs/performance.md")
    parser.add_argument("--port", type=int, default=4519)
    parser.add_argument("--sockets", type=int, default=50)
    parser.add_argument("--talkers", type=int, default=4)
    parser.add_argument("--live", action="store_true", help="the others send a quiet room")
    parser.add_argument("-n", type=int, default=20, help="number of turns")
    parser.add_argument("--seed", type=int, default=1)
    asyncio.run(run(parser.parse_args(namespace=argparse.Namespace(longest_pause=0))))


if __name__ == "__main__":
    main()
