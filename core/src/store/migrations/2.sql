-- Times here are milliseconds since 1970.
CREATE TABLE routines (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    next INTEGER,
    -- Its last run, once it has no more and is not merely paused.
    ended INTEGER,
    body TEXT NOT NULL
) STRICT;

CREATE INDEX routines_by_next ON routines (next) WHERE next IS NOT NULL;
CREATE INDEX routines_by_end ON routines (ended, kind);

CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    routine TEXT NOT NULL REFERENCES routines (id) ON DELETE CASCADE,
    due INTEGER NOT NULL,
    status TEXT NOT NULL,
    duration_ms INTEGER NOT NULL,
    output TEXT NOT NULL,
    error TEXT,
    -- While it has steps left: how far it has got, when it goes on, and whether a task has it now.
    progress TEXT,
    resume INTEGER,
    active INTEGER NOT NULL,
    -- So no slot can fire twice.
    UNIQUE (routine, due)
) STRICT;

CREATE INDEX runs_to_resume ON runs (resume) WHERE resume IS NOT NULL;

CREATE TABLE notices (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    -- 0 new, 1 shown on the desktop, 2 mentioned aloud, 3 heard.
    stage INTEGER NOT NULL DEFAULT 0,
    body TEXT NOT NULL
) STRICT;

CREATE INDEX notices_by_run ON notices (run);
CREATE INDEX notices_by_stage ON notices (stage);

CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

-- A routine's prompts are asked in a thread that lasts as long as the record of the run.
ALTER TABLE threads ADD COLUMN run INTEGER REFERENCES runs (id) ON DELETE CASCADE;
CREATE INDEX threads_by_run ON threads (run) WHERE run IS NOT NULL;

ALTER TABLE turns ADD COLUMN script TEXT;
