CREATE INDEX passages_by_use ON passages (used) WHERE used > 0;
