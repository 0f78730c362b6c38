"""OpenAI's own package holds a conversation with Lantern. Usage: realtime.py PORT TOKEN"""

import asyncio
import base64
import sys

import openai
from openai.resources.realtime.realtime import AsyncRealtimeConnection
from openai.types.realtime import RealtimeServerEvent, ResponseDoneEvent
from pydantic import TypeAdapter

SECOND = 48_000  # bytes of PCM
EVENT: TypeAdapter[RealtimeServerEvent] = TypeAdapter(RealtimeServerEvent)
client = openai.AsyncOpenAI(base_url=f"http://127.0.0.1:{sys.argv[1]}/v1", api_key=sys.argv[2])


class Call:
    def __init__(self, connection: AsyncRealtimeConnection) -> None:
        self.connection = connection
        self.sound = b""
        self.heard = ""
        self.item = ""

    async def until(self, kind: str) -> RealtimeServerEvent:
        while True:
            # The package itself takes any shape, so each event is held to its types here.
            event = EVENT.validate_json(await self.connection.recv_bytes())
            if event.type == "response.output_audio.delta":
                self.sound += base64.b64decode(event.delta)
                self.item = event.item_id
            elif event.type == "conversation.item.input_audio_transcription.completed":
                self.heard = event.transcript.lower()
            if event.type == kind:
                return event
            assert event.type != "error", event

    async def response(self) -> tuple[str | None, str]:
        done = await self.until("response.done")
        assert isinstance(done, ResponseDoneEvent) and done.response.output
        return done.response.status, done.response.output[0].to_json()

    async def say(self, text: str) -> None:
        speech = await client.audio.speech.create(
            model="tts-1", voice="alloy", input=text, response_format="pcm")
        sound = speech.content + bytes(3 * SECOND)
        for start in range(0, len(sound), 4_800):
            chunk = base64.b64encode(sound[start : start + 4_800]).decode()
            await self.connection.input_audio_buffer.append(audio=chunk)

    async def write(self, text: str) -> None:
        await self.connection.conversation.item.create(
            item={"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]})
        await self.connection.response.create()


async def converse(call: Call) -> None:
    connection = call.connection
    await call.until("session.created")
    await call.say("Tell me a story.")
    # Any sooner, and the next words could be taken for the rest of this turn.
    while len(call.sound) < 4 * SECOND:
        await call.until("response.output_audio.delta")
    assert "story" in call.heard, call.heard
    await call.say("What is the weather in London?")
    await call.until("input_audio_buffer.speech_started")
    await connection.conversation.item.truncate(item_id=call.item, content_index=0, audio_end_ms=900)
    assert (await call.response())[0] == "cancelled"
    status, item = await call.response()
    assert status == "completed" and "lovely" in item and "london" in call.heard, item

    await connection.input_audio_buffer.append(audio=base64.b64encode(bytes(SECOND)).decode())
    await connection.input_audio_buffer.commit()
    await connection.response.create()
    assert (await call.response())[0] == "completed"

    await connection.session.update(
        session={"type": "realtime", "audio": {"input": {"turn_detection": None}}})
    await call.until("session.updated")
    await call.say("Tell me another story.")
    await connection.input_audio_buffer.commit()
    await call.until("conversation.item.input_audio_transcription.completed")
    await connection.response.create()
    await call.until("response.output_audio.delta")
    await connection.response.cancel()
    assert (await call.response())[0] == "cancelled" and "another" in call.heard

    await call.write("One more story.")
    await call.until("response.output_audio.delta")
    await call.write("Stop.")
    assert [(await call.response())[0] for _ in range(2)] == ["cancelled", "completed"]

    await connection.input_audio_buffer.commit()
    await call.until("error")
    await connection.session.update(session={"type": "realtime", "output_modalities": ["text"]})
    call.sound = b""
    await call.write("Hello")
    status, item = await call.response()
    assert status == "completed" and "output_text" in item and not call.sound, item


async def main() -> None:
    async with client.realtime.connect(model="gpt-realtime", extra_query={"thread": "t"}) as connection:
        await converse(Call(connection))
    said = "Good morning, how are you today?"
    mp3 = await client.audio.speech.create(model="tts-1", voice="alloy", input=said)
    wav = await client.audio.speech.create(model="tts-1", voice="alloy", input=said, response_format="wav")
    for file in (("said.mp3", mp3.content), ("said.wav", wav.content)):
        text = (await client.audio.transcriptions.create(model="whisper-1", file=file)).text
        assert "morning" in text, text
    try:
        await client.audio.transcriptions.create(model="whisper-1", file=("a.wav", b"not sound"))
    except openai.BadRequestError as error:
        assert "not audio" in error.message
    else:
        raise AssertionError("a file that is not sound was taken")


asyncio.run(main())
