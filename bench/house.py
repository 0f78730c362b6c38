#!/usr/bin/env python3
"""Times `lantern understand` on a house of 5,000 entities. Usage: house.py LANTERN."""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SORTS = [("light", "Light"), ("light", "Lamp"), ("switch", "Plug"), ("fan", "Fan"), ("cover", "Blind"), ("sensor", "Humidity")]
SENTENCES = [
    "turn off the {name}", "set the {name} to 40 percent", "is the {name} on", "turn on the {misheard}",
    "turn off the lights in the {room}", "dim the {room}", "turn off all the lights", "which lights are on",
    "turn on the bathroom light", "could you tell me which train I should take on Friday",
]


def word(chance: random.Random) -> str:
    return "".join(chance.choice("bdfgklmnprstv") + chance.choice("aeiou") for _ in range(4)).title()


def main(lantern: str) -> None:
    chance = random.Random(1)
    rooms = [word(chance) for _ in range(250)]
    entities = [{"name": f"{word(chance)} {noun}", "domain": domain, "area": chance.choice(rooms)}
                for domain, noun in chance.choices(SORTS, k=5000)]
    lights = [own["name"] for own in entities if own["domain"] == "light"]
    with tempfile.TemporaryDirectory() as home:
        house = Path(home, "house.json")
        house.write_text(json.dumps({"areas": [{"name": room} for room in rooms], "entities": entities}))
        command = [lantern, "understand", "-", "--json", "--house", str(house)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                              env={"LANTERN_HOME": home, "HOME": home}) as process:
            assert process.stdin and process.stdout
            for sentence in ["hello", *SENTENCES]:
                times, understood = [], 0
                for name in chance.sample(lights, 200):
                    said = sentence.format(name=name, room=chance.choice(rooms), misheard=name[:3] + "y" + name[4:])
                    began = time.perf_counter()
                    print(said, file=process.stdin, flush=True)
                    understood += json.loads(process.stdout.readline())["intent"] is not None
                    times.append(1000 * (time.perf_counter() - began))
                if sentence != "hello":
                    print(f"median {statistics.median(times):.2f} ms, longest {max(times):.2f} ms, "
                          f"{understood} of 200 understood: {sentence}")


main(sys.argv[1])
