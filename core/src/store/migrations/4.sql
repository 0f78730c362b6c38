-- From the end of speech to the first sound of a reply.
CREATE TABLE waits (day TEXT NOT NULL, milliseconds INTEGER NOT NULL) STRICT;

CREATE INDEX waits_by_day ON waits (day, milliseconds);
CREATE INDEX threads_pinned ON threads (last_turn) WHERE options ->> 'pinned';
