"""Asks Lantern a question over the audio socket, and saves what it says as reply.wav.

    pip install websockets
    LANTERN_TOKEN=$(lantern token) python examples/client.py "What time is it?"
"""

import json
import os
import sys
import wave

from websockets.sync.client import connect

url = f"ws://127.0.0.1:{os.environ.get('LANTERN_PORT', '4519')}/ws/audio?out_rate=22050"
headers = {"Authorization": f"Bearer {os.environ['LANTERN_TOKEN']}"}

with connect(url, additional_headers=headers, proxy=None) as socket, wave.open("reply.wav", "wb") as reply:
    reply.setparams((1, 2, 22_050, 0, "NONE", ""))
    # To speak instead, send 16-bit mono PCM at 16 kHz as binary frames.
    socket.send(json.dumps({"type": "text", "text": sys.argv[1]}))
    for frame in socket:
        if isinstance(frame, bytes):
            reply.writeframes(frame)
            continue
        event = json.loads(frame)
        if event["type"] == "reply":
            print(event["text"], end="", flush=True)
        elif event["type"] == "error":
            sys.exit(event["message"])
        elif event["type"] == "done":
            print()
            break
