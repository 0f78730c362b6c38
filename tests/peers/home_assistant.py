"""The wyoming package uses all three services as Home Assistant does. Usage: home_assistant.py PORT"""

import asyncio
import sys

from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioChunkConverter, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.event import Event, Eventable
from wyoming.handle import Handled
from wyoming.info import Describe, Info
from wyoming.tts import Synthesize


async def exchange(requests: list[Eventable], last: str) -> list[Event]:
    async with AsyncTcpClient("127.0.0.1", int(sys.argv[1])) as client:
        for request in requests:
            await client.write_event(request.event())
        events: list[Event] = []
        while not events or events[-1].type != last:
            event = await client.read_event()
            assert event, events
            events.append(event)
        return events


async def main() -> None:
    info = Info.from_event((await exchange([Describe()], "info"))[0])
    assert info.asr[0].models[0].languages == info.tts[0].voices[0].languages == ["en"]
    assert info.handle[0].models[0].installed

    spoken = await exchange([Synthesize("What is the weather like today?")], "audio-stop")
    stereo = AudioChunkConverter(rate=16_000, channels=2)
    chunks = [stereo.convert(AudioChunk.from_event(event)) for event in spoken[1:-1]]
    recording = [Transcribe(language="en"), AudioStart(16_000, 2, 2), *chunks, AudioStop()]
    heard = Transcript.from_event((await exchange(recording, "transcript"))[0]).text
    assert "weather" in heard, heard

    for text, expected in ((heard, "lovely"), ("What is on my shopping list?", "may not")):
        request = Transcript(text, context={"conversation_id": "c"})
        handled = Handled.from_event((await exchange([request], "handled"))[0])
        assert expected in (handled.text or "") and handled.context == request.context, handled


asyncio.run(main())
