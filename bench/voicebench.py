#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = ["aiohttp", "jiwer", "numpy", "scipy", "soundfile", "whisper-normalizer"]
# ///
"""Black-box benchmark of a voice server that speaks /ws/audio (see docs/api.md).

It plays a person in a room: recorded human speech goes up the socket in real time, and what
comes back is played through a simulated loudspeaker. It also plays the language model, so
every server meets the same one. All traffic stays on loopback.
"""

import argparse
import asyncio
import json
import os
import random
import re
import time
from pathlib import Path

import aiohttp
import jiwer
import numpy as np
import soundfile
from aiohttp import web
from scipy.signal import fftconvolve
from whisper_normalizer.english import EnglishTextNormalizer

RATE = 16_000
FRAME = 320  # 20 ms
AUDIBLE = 0.01  # peak of a frame, full scale 1.0
FIRST_TOKEN_S = 0.2
TOKEN_S = 0.02
TYPED = "Tell me something."
# Silence is a right answer to the first three; the last would ring during a later trial.
UNSUITABLE = ("stop", "nevermind", "pause", "set a timer")

OPENERS = ["", "", "", "From what I can see, ", "As far as I know, ", "Well, "]
SUBJECTS = ["the morning train", "your next meeting", "the parcel from Leeds", "the weekly report",
            "the garden party", "that second draft", "the flight to Lisbon", "your sister's call"]
CLAIMS = ["should be ready a little", "has been moved to just", "is now expected shortly",
          "was last mentioned some time", "will probably turn up well"]
MOMENTS = ["after lunch on Tuesday", "before the end of the week", "after the rain clears",
           "before you leave the office", "after nine tomorrow evening"]

now = time.monotonic
normalize = EnglishTextNormalizer()


def words(text: str) -> str:
    return " ".join(["", *re.findall(r"\w+", text.lower()), ""])


class ScriptedModel:
    """An OpenAI-compatible chat endpoint with fixed timing and an unpredictable reply."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.sentences = 1
        self.requests = 0
        self.asked: list[tuple[float, str]] = []  # when a first token was due, and for what

    def sentence(self) -> str:
        pick = self.random.choice
        text = f"{pick(OPENERS)}{pick(SUBJECTS)} {pick(CLAIMS)} {pick(MOMENTS)}."
        return text[0].upper() + text[1:]

    async def chat(self, request: web.Request) -> web.StreamResponse:
        body = await request.json()
        self.requests += 1
        said = [m.get("content") or "" for m in body.get("messages", []) if m["role"] == "user"]
        said = [c if isinstance(c, str) else " ".join(p.get("text", "") for p in c) for c in said]
        self.asked.append((now() + FIRST_TOKEN_S, " ".join(said)))
        text = " ".join(self.sentence() for _ in range(self.sentences)) + " Anything else?"
        head = {"id": "scripted", "created": 0, "model": body.get("model", "scripted")}
        await asyncio.sleep(FIRST_TOKEN_S)
        if not body.get("stream"):
            await asyncio.sleep(TOKEN_S * len(text.split()))
            message = {"role": "assistant", "content": text}
            choice = {"index": 0, "message": message, "finish_reason": "stop"}
            return web.json_response({**head, "object": "chat.completion", "choices": [choice]})

        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})

        async def send(delta: dict[str, str], finish: str | None = None) -> None:
            choice = {"index": 0, "delta": delta, "finish_reason": finish}
            chunk = {**head, "object": "chat.completion.chunk", "choices": [choice]}
            await response.write(f"data: {json.dumps(chunk)}\n\n".encode())

        try:
            await response.prepare(request)
            for index, word in enumerate(text.split()):
                await send({"content": f" {word}" if index else word})
                await asyncio.sleep(TOKEN_S)
            await send({}, "stop")
            await response.write(b"data: [DONE]\n\n")
        except ConnectionError:
            pass  # the server abandoned this request, as barge-in and speculation do
        return response

    def answered(self, text: str, start: float, end: float) -> bool:
        """Whether it began to reply to these words between the two moments."""
        return any(start <= at <= end and words(text) in words(said) for at, said in self.asked)

    async def start(self, port: int) -> web.AppRunner:
        app = web.Application()
        app.router.add_post("/v1/chat/completions", self.chat)
        runner = web.AppRunner(app, shutdown_timeout=0.1)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", port).start()
        return runner


class Room:
    """A microphone and a loudspeaker on one socket, advanced one frame at a time."""

    def __init__(self, socket: aiohttp.ClientWebSocketResponse, seed: int) -> None:
        self.socket = socket
        self.noise = np.random.default_rng(seed)
        self.queue = np.zeros(0, "f4")
        self.echo_path: np.ndarray | None = None
        self.echo = np.zeros(FRAME, "f4")
        self.clock = now()
        self.heard: list[float] = []  # when the loudspeaker was audible
        self.clears: list[float] = []
        self.transcripts: list[str] = []
        self.peak = 0.0
        self.receiver = asyncio.create_task(self.receive())

    async def receive(self) -> None:
        odd = b""  # half a sample, left over from the last frame
        async for message in self.socket:
            if message.type is aiohttp.WSMsgType.BINARY:
                data = odd + message.data
                samples = np.frombuffer(data, "<i2", len(data) // 2)
                self.queue, odd = np.append(self.queue, samples / 32768), data[samples.nbytes :]
            elif message.type is aiohttp.WSMsgType.TEXT:
                event = json.loads(message.data)
                if event["type"] == "clear":
                    self.queue = self.queue[:0]
                    self.clears.append(now())
                elif (event["type"] == "transcript" and event["final"]
                      and event["text"].strip() not in ("", TYPED)):
                    self.transcripts.append(event["text"])

    async def step(self, sound: np.ndarray | None = None) -> None:
        """Play one frame, then send the frame the microphone captured meanwhile."""
        if self.receiver.done():
            raise ConnectionError(repr(self.receiver.exception() or "the server closed the socket"))
        played, self.queue = self.queue[:FRAME], self.queue[FRAME:]
        if len(played) and np.abs(played).max() > AUDIBLE:
            self.heard.append(self.clock)
            self.peak = max(self.peak, float(np.abs(played).max()))
        if self.echo_path is not None and len(played):
            tail = fftconvolve(played, self.echo_path)
            self.echo = np.pad(self.echo, (0, max(0, len(tail) - len(self.echo))))
            self.echo[: len(tail)] += tail
        mic = self.noise.normal(0, 0.001, FRAME) + self.echo[:FRAME]
        self.echo = np.append(self.echo[FRAME:], np.zeros(FRAME))
        if sound is not None:
            mic[: len(sound)] += sound
        self.clock += FRAME / RATE
        await asyncio.sleep(max(0, self.clock - now()))
        async with asyncio.timeout(10):  # a server that has stopped reading
            await self.socket.send_bytes((np.clip(mic, -1, 1) * 32767).astype("<i2").tobytes())

    async def say(self, sound: np.ndarray) -> float:
        """Returns the moment of the sound's first sample."""
        began = self.clock
        for offset in range(0, len(sound), FRAME):
            await self.step(sound[offset : offset + FRAME])
        return began

    async def wait(self, seconds: float) -> None:
        await self.say(np.zeros(int(seconds * RATE)))

    async def reply_after(self, moment: float, limit: float = 8) -> float | None:
        while self.clock < moment + limit and not self.heard_between(moment, self.clock):
            await self.step()
        return next(iter(self.heard_between(moment, self.clock)), None)

    async def settle(self, quiet: float = 1.5) -> None:
        began = self.clock
        while self.clock - max([began, *self.heard[-1:]]) < quiet and self.clock < began + 30:
            await self.step()

    def heard_between(self, start: float, end: float) -> list[float]:
        return [moment for moment in self.heard if start <= moment <= end]

    def played_since(self, moment: float) -> float:
        """Seconds of sound after both this moment and the last clear."""
        return len(self.heard_between(max([moment, *self.clears[-1:]]), self.clock)) * FRAME / RATE

    def take_transcript(self) -> str:
        text, self.transcripts = " ".join(self.transcripts), []
        return text


class Bench:
    def __init__(self, room: Room, model: ScriptedModel, args: argparse.Namespace) -> None:
        self.room, self.model, self.data, self.count = room, model, args.data, args.n
        self.random = random.Random(args.seed)
        self.longest_pause = args.longest_pause

    def clips(self, folder: str, *sets: str) -> list[dict]:
        lines = (self.data / folder / "manifest.jsonl").read_text().splitlines()
        rows = [row for row in map(json.loads, lines) if not sets or row["set"] in sets]
        rows = [row for row in rows if not (row.get("text") or "").startswith(UNSUITABLE)]
        rows = self.random.sample(rows, min(self.count, len(rows)))
        for row in rows:
            sound = soundfile.read(self.data / folder / row["file"], dtype="float32")[0]
            row["sound"] = sound / np.abs(sound).max() * 0.5
        return rows

    async def start_long_reply(self) -> bool:
        self.model.sentences = 2
        await self.room.socket.send_json({"type": "text", "text": TYPED})
        started = await self.room.reply_after(self.room.clock)
        await self.room.wait(self.random.uniform(0.8, 1.6))
        return started is not None

    async def turns(self, *sets: str) -> dict:
        waits, truths, guesses, cut_in, before_model = [], [], [], 0, 0
        clips = self.clips("speech", *sets)
        for clip in clips:
            began = await self.room.say(clip["sound"])
            ended = began + clip["end"]
            talked_over = bool(self.room.heard_between(began, ended))
            first = await self.room.reply_after(ended)
            await self.room.settle()
            cut_in += talked_over
            last_words = "".join(self.room.transcripts[-1:])
            if first is not None and not talked_over:
                waits.append(first - ended)
                before_model += not self.model.answered(last_words, began, first + FRAME / RATE)
            guess = self.room.take_transcript()
            if clip["text"]:
                truths.append(normalize(clip["text"]))
                guesses.append(normalize(guess))
        return {
            "turns": len(clips),
            "unanswered": len(clips) - len(waits) - cut_in,
            "cut_in": cut_in,
            **percentiles(waits),
            "wer": round(jiwer.wer(truths, guesses), 3) if truths else None,
            "model_requests": self.model.requests,
            # Sound before the model had answered the words heard: right only for a command.
            "before_model": before_model,
        }

    async def chat(self) -> dict:
        """End of speech to first audible reply, on sentences that need the model."""
        return await self.turns("read", "accented", "orders")

    async def commands(self) -> dict:
        """The same, on home and timer commands and one-word answers."""
        return await self.turns("commands", "short")

    async def pauses(self) -> dict:
        """A hesitation in mid-sentence should be waited out, and no word lost."""
        truths, guesses, cut_in, unanswered = [], [], 0, 0
        clips = self.clips("speech", "read")
        for clip in clips:
            sound = clip["sound"]
            low, high = (int(RATE * np.interp(at, [0, 1], [clip["start"], clip["end"]]))
                         for at in (0.35, 0.65))
            energy = np.convolve(sound[low:high] ** 2, np.ones(2 * FRAME), "valid")
            gap = low + FRAME + int(energy.argmin())
            pause = self.random.uniform(0.7, self.longest_pause)
            began = await self.room.say(np.insert(sound, gap, np.zeros(int(pause * RATE))))
            ended = began + clip["end"] + pause
            cut_in += bool(self.room.heard_between(began, ended))
            unanswered += await self.room.reply_after(ended) is None
            await self.room.settle()
            truths.append(normalize(clip["text"]))
            guesses.append(normalize(self.room.take_transcript()))
        wer = round(jiwer.wer(truths, guesses), 3)
        return {"turns": len(clips), "unanswered": unanswered, "cut_in": cut_in, "wer": wer}

    async def barge(self) -> dict:
        """Start of the person's speech to a silent loudspeaker; their words must all arrive."""
        stops, truths, guesses, unanswered, talked_on = [], [], [], 0, 0
        clips = self.clips("speech", "read", "accented")
        for clip in clips:
            # A reply that broke off by itself, as on its own echo, was not stopped by the person.
            speaking = await self.start_long_reply() and self.room.played_since(0) > 0
            self.room.take_transcript()
            self.model.sentences = 1
            began = await self.room.say(clip["sound"])
            onset, ended = began + clip["start"], began + clip["end"]
            clears = [moment for moment in self.room.clears if began <= moment <= ended]
            if speaking and clears:
                stops.append(max([clears[0], *self.room.heard_between(onset, ended)]) - onset)
            talked_on += bool(self.room.heard_between(ended - 0.3, ended))
            unanswered += await self.room.reply_after(ended) is None
            await self.room.settle()
            truths.append(normalize(clip["text"]))
            guesses.append(normalize(self.room.take_transcript()))
        return {
            "turns": len(clips),
            "not_stopped": len(clips) - len(stops),
            "talked_on": talked_on,  # still or again audible as the person finished
            "unanswered": unanswered,
            **percentiles(stops),
            "wer": round(jiwer.wer(truths, guesses), 3),
        }

    async def noise(self) -> dict:
        """A sound that is not speech should neither start a turn nor end a reply."""
        answered = killed = 0
        clips = self.clips("noise")
        for clip in clips:
            sound = clip["sound"][: 2 * RATE]
            began = await self.room.say(sound)
            await self.room.settle(3)
            answered += bool(self.room.heard_between(began, self.room.clock))
            self.room.take_transcript()
            await self.start_long_reply()
            ended = await self.room.say(sound) + 2
            await self.room.settle(3)
            silenced = self.room.played_since(ended) < 1
            killed += bool(self.room.take_transcript()) or silenced
        return {"sounds": len(clips), "answered": answered, "reply_killed": killed}

    async def echo(self) -> dict:
        """With its own voice coming back through a real room, a reply should play to its end."""
        broken = 0
        for _ in range(self.count):
            cleared = len(self.room.clears)
            spoke = await self.start_long_reply()
            midway = self.room.clock + 2
            await self.room.settle(3)
            spoke = spoke and self.room.played_since(midway) >= 1
            heard_itself = bool(self.room.take_transcript())
            broken += not spoke or heard_itself or len(self.room.clears) > cleared
        return {"replies": self.count, "self_interrupted": broken}

    def open_speakers(self) -> None:
        """Feed the loudspeaker back into the microphone: 60 ms late and 10 dB down."""
        room = self.random.choice(sorted((self.data / "noise" / "rir").glob("*.flac")))
        response = soundfile.read(room)[0][: RATE // 2]
        response *= 10 ** (-10 / 20) / np.linalg.norm(response)
        self.room.echo_path = np.pad(response, (int(0.06 * RATE), 0))


def percentiles(seconds: list[float]) -> dict[str, int | None]:
    return {f"p{p}_ms": round(1000 * np.percentile(seconds, p)) if seconds else None
            for p in (50, 90)}


async def run(args: argparse.Namespace) -> None:
    model = ScriptedModel(args.seed)
    runner = await model.start(args.model_port)
    if args.scenario == "model":
        await asyncio.Event().wait()
    url = f"ws://127.0.0.1:{args.port}/ws/audio?mode=open&in_rate={RATE}&out_rate={RATE}"
    headers = {"Authorization": f"Bearer {os.environ.get('LANTERN_TOKEN', '')}"}
    http = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(30))  # for the handshake
    async with http, http.ws_connect(url, headers=headers) as socket:
        room = Room(socket, args.seed)
        bench = Bench(room, model, args)
        if args.speakers or args.scenario == "echo":
            bench.open_speakers()
        await room.settle(2)
        result = await getattr(bench, args.scenario)()
        room.receiver.cancel()
    await runner.cleanup()
    print(json.dumps({"scenario": args.scenario, **result, "peak": round(room.peak, 2)}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", help="'model' only serves the scripted model",
                        choices=["chat", "commands", "pauses", "barge", "noise", "echo", "model"])
    parser.add_argument("--port", type=int, default=4519)
    parser.add_argument("--model-port", type=int, default=4600)
    parser.add_argument("--data", type=Path, required=True, help="see docs/performance.md")
    parser.add_argument("--speakers", action="store_true", help="add room echo to any scenario")
    parser.add_argument("--longest-pause", type=float, default=1.6, help="seconds, from 0.7")
    parser.add_argument("-n", type=int, default=20, help="number of trials")
    parser.add_argument("--seed", type=int, default=1)
    try:
        asyncio.run(run(parser.parse_args()))
    except (OSError, aiohttp.ClientError) as error:
        raise SystemExit(f"voicebench: no result: {str(error) or 'the server is stuck'}") from None


if __name__ == "__main__":
    main()
