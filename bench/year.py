#!/usr/bin/env python3
"""Fills a scratch home with a year at a desk, and times questions about it.

Usage: start `lantern serve` in an empty LANTERN_HOME, then run this with the same LANTERN_HOME and LANTERN_TOKEN.
"""

import json
import os
import random
import sqlite3
import statistics
import time
import urllib.request
from datetime import datetime, timedelta
from pathlib import Path

HOME = Path(os.environ["LANTERN_HOME"])
PLACES = [(app, "") for app in ["Figma", "Code", "Slack", "Writer"]] + [("Firefox", f"Site{n}") for n in range(2000)]
QUESTIONS = [
    "What did I do yesterday?",
    "How long was I in Figma this week?",
    "How long was I in Figma in the last 365 days?",
    "What did I do in the last 365 days?",
    "What was that page about tariffs?",
    "What was that page about nothing seen?",
]


def fill() -> None:
    """Eight hours on every day, with a new window each 30 seconds."""
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlucmfw", k=chance.randint(3, 9))) for _ in range(20_000)]
    database = sqlite3.connect(HOME / "lantern.db")
    if database.execute("SELECT 1 FROM turns UNION SELECT 1 FROM spans").fetchone():
        raise SystemExit("This home is in use; give an empty one.")
    (HOME / "memory/daily").mkdir(parents=True, exist_ok=True)
    for days_ago in range(365, 0, -1):
        noon = (datetime.now() - timedelta(days=days_ago)).astimezone().replace(hour=12, minute=0, second=0)
        places = chance.choices(PLACES, [1 / rank for rank in range(1, len(PLACES) + 1)], k=960)
        titles = [" ".join(chance.choices(words, k=6)) for _ in places]
        titles[0] += " tariffs" if days_ago == 365 else ""
        starts = [noon + timedelta(hours=-3, seconds=30 * index) for index in range(len(places) + 1)]
        seen = [f"“{title}” in {site or app}" for title, (app, site) in zip(titles, places)]
        lines = [f"- {starts[n]:%H:%M}–{starts[n + 4]:%H:%M} Seen: {'; '.join(seen[n:n + 4])}\n" for n in range(0, 960, 4)]
        (HOME / f"memory/daily/{noon:%F}.md").write_text("".join(lines))
        if days_ago < 7:
            times = [int(start.timestamp() * 1000) for start in starts]
            spans = [(start, start + 30_000, *place, title) for start, place, title in zip(times, places, titles)]
            database.executemany("INSERT INTO spans VALUES (NULL, ?, ?, 'window', ?, ?, ?)", spans)
        else:
            tallies = [(int(noon.timestamp() * 1000), *place, 30_000 * places.count(place)) for place in set(places)]
            database.executemany("INSERT INTO tallies VALUES (?, ?, ?, ?)", tallies)
        database.commit()


def ask(question: str) -> tuple[float, str]:
    request = urllib.request.Request(
        f"http://127.0.0.1:{(HOME / 'gateway.port').read_text().strip()}/chat",
        json.dumps({"message": question}).encode(),
        {"Authorization": f"Bearer {os.environ['LANTERN_TOKEN']}", "Content-Type": "application/json"},
    )
    began = time.perf_counter()
    with urllib.request.urlopen(request) as response:
        return 1000 * (time.perf_counter() - began), json.load(response)["reply"]


fill()
time.sleep(10)
for asked in QUESTIONS:
    waits, replies = zip(*(ask(asked) for _ in range(20)))
    print(f"median {statistics.median(waits):.0f} ms, longest {max(waits):.0f} ms: {asked} {replies[0][:100]}")
