#!/usr/bin/env python3
"""Fills a scratch home with 10,000 notes and 100,000 messages, and times each page of the full window.

Usage: start `lantern serve` in an empty LANTERN_HOME, then run this with the same LANTERN_HOME and LANTERN_TOKEN.
"""

import os
import random
import sqlite3
import statistics
import time
import urllib.request
from itertools import accumulate
from pathlib import Path
from threading import Thread

HOME = Path(os.environ["LANTERN_HOME"])
CHANCE = random.Random(1)
WORDS = ["".join(CHANCE.choices("etaoinshrdlucmfw", k=CHANCE.randint(3, 9))) for _ in range(20_000)]
ODDS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
SETTINGS = ["general", "models", "voice", "permissions", "privacy", "notifications", "devices", "usage", "about"]
PAGES = [
    *["home", "chat?id=t0", "conversations", "conversations?id=t0", "conversations?q=nowhere", "today", "trash"],
    *["notes", "notes?path=kb/Note4000.md", "notes?path=kb/Note0.md", "notes?q=99", "routines", "routine"],
    *["memory", "memory?by_use=true&only=note", f"memory?q={WORDS[0]}+{WORDS[500]}", "memory?path=persona/SOUL.md"],
    *["palette?q=nowhere", *(f"settings?section={name}" for name in SETTINGS)],
]


def sentence(length: int) -> str:
    return " ".join(CHANCE.choices(WORDS, cum_weights=ODDS, k=length)) + "."


def fill() -> None:
    """Half of the notes are in one folder, one in ten links to the first, and one thread has 10,000 turns."""
    database = sqlite3.connect(HOME / "lantern.db")
    if database.execute("SELECT 1 FROM turns").fetchone():
        raise SystemExit("This home is in use; give an empty one.")
    at = "2027-01-01T09:00:00Z"
    turns = [(f"t{number // 10 if number % 5 else 0}", sentence(12), sentence(40), at) for number in range(50_000)]
    threads = {turn[0]: (turn[0], turn[1][:80], at, at, last) for last, turn in enumerate(turns, 1)}
    database.executemany(
        "INSERT INTO threads (id, title, created_at, updated_at, last_turn) VALUES (?, ?, ?, ?, ?)", threads.values()
    )
    database.executemany("INSERT INTO turns (thread, said, reply, at, outcome) VALUES (?, ?, ?, ?, 'completed')", turns)
    database.commit()
    for number in range(10_000):
        folder = HOME / "kb" / (f"Folder{number % 50}" if number % 2 else "")
        folder.mkdir(exist_ok=True)
        link = CHANCE.randrange(10_000) if number % 10 else 0
        (folder / f"Note{number}.md").write_text(f"# {sentence(3)}\n\n{sentence(60)}\n\nSee [[Note{link}]].\n")


def copy_vectors() -> None:
    """Embedding every passage would take an hour, so the rest are given copies of the first 500 vectors."""
    index = sqlite3.connect(HOME / "index.db", timeout=60)
    while index.execute("SELECT count(*) < 130000 OR sum(vector != x'') < 500 FROM passages").fetchone()[0]:
        time.sleep(2)
    made = [row[0] for row in index.execute("SELECT vector FROM passages WHERE vector != x''")]
    index.create_function("any_vector", 0, lambda: CHANCE.choice(made))
    index.execute("UPDATE passages SET vector = any_vector() WHERE vector = x''")
    index.commit()
    fetch("memory/status")


def fetch(path: str, method: str = "GET") -> float:
    request = urllib.request.Request(
        f"http://127.0.0.1:{(HOME / 'gateway.port').read_text().strip()}/{path}",
        headers={"Authorization": f"Bearer {os.environ['LANTERN_TOKEN']}"},
        method=method,
    )
    began = time.perf_counter()
    with urllib.request.urlopen(request) as response:
        response.read()
    return 1000 * (time.perf_counter() - began)


if not (HOME / "kb/Note0.md").exists():
    fill()
    Thread(target=fetch, args=("memory/reindex", "POST"), daemon=True).start()
    copy_vectors()
for page in PAGES:
    waits = [fetch(f"ui/{page}") for _ in range(20)]
    print(f"median {statistics.median(waits):3.0f} ms, longest {max(waits):3.0f} ms: {page}")
