-- What was in front, without a break. Times are milliseconds since 1970.
CREATE TABLE spans (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    state TEXT NOT NULL,
    app TEXT NOT NULL,
    site TEXT NOT NULL,
    title TEXT NOT NULL
) STRICT;

CREATE INDEX spans_by_end ON spans (end);

-- What is left of spans once they are pruned. A day is named by its noon, in the zone of the time.
CREATE TABLE tallies (
    noon INTEGER NOT NULL,
    app TEXT NOT NULL,
    site TEXT NOT NULL,
    milliseconds INTEGER NOT NULL,
    -- In this order a sum by app and site needs no sorting.
    PRIMARY KEY (app, site, noon)
) STRICT, WITHOUT ROWID;

CREATE TABLE suggestions (id INTEGER PRIMARY KEY AUTOINCREMENT, body TEXT NOT NULL) STRICT;

-- Those that wait for a sighting, or are paused.
CREATE INDEX routines_without_time ON routines (id) WHERE next IS NULL AND ended IS NULL;

-- Set if its reply tells of the desktop: `activity`, or `screen` for what a picture held.
ALTER TABLE turns ADD COLUMN shows TEXT;
CREATE INDEX turns_showing ON turns (at) WHERE shows IS NOT NULL;

CREATE TABLE sharing (
    matter TEXT NOT NULL,
    destination TEXT NOT NULL,
    granted INTEGER NOT NULL,
    PRIMARY KEY (matter, destination)
) STRICT;

INSERT INTO sharing SELECT 'notes', destination, granted FROM consents;
DROP TABLE consents;
ALTER TABLE sharing RENAME TO consents;
