-- Times are Unix milliseconds.

-- The two ends of the hash chain. Events first+1 to last are present.
CREATE TABLE chain (
	key_check  BLOB NOT NULL,
	first      INTEGER NOT NULL,
	first_hash BLOB NOT NULL,
	last       INTEGER NOT NULL,
	last_hash  BLOB NOT NULL,
	seal       BLOB NOT NULL
) STRICT;

CREATE TABLE events (
	position INTEGER PRIMARY KEY,
	id       TEXT NOT NULL UNIQUE,
	body     TEXT NOT NULL,
	hash     BLOB NOT NULL
) STRICT;

-- A flow that ends and begins again gets a new id.
CREATE TABLE flows (
	id         INTEGER PRIMARY KEY AUTOINCREMENT,
	name       TEXT NOT NULL UNIQUE,
	started    INTEGER NOT NULL,
	expires    INTEGER NOT NULL,
	seq        INTEGER NOT NULL,
	size       INTEGER NOT NULL,
	spare_size INTEGER NOT NULL
) STRICT;

CREATE TABLE blocks (
	flow    INTEGER NOT NULL REFERENCES flows ON DELETE CASCADE,
	seq     INTEGER NOT NULL,
	digest  BLOB NOT NULL,
	event   TEXT NOT NULL,
	time    INTEGER NOT NULL,
	sender  TEXT NOT NULL,
	tool    TEXT NOT NULL,
	labels  INTEGER NOT NULL,
	dropped INTEGER NOT NULL,
	data    BLOB,
	UNIQUE (flow, seq),
	UNIQUE (flow, digest)
) STRICT;

CREATE TABLE tails (
	flow     INTEGER NOT NULL REFERENCES flows ON DELETE CASCADE,
	receiver TEXT NOT NULL,
	sealed   BLOB NOT NULL,
	PRIMARY KEY (flow, receiver)
) STRICT;

CREATE TABLE holds (
	event    TEXT PRIMARY KEY,
	digest   BLOB NOT NULL,
	sealed   BLOB NOT NULL,
	expires  INTEGER NOT NULL,
	approved INTEGER NOT NULL
) STRICT;
CREATE INDEX holds_by_digest ON holds (digest);

-- The nonces of signed requests, each hashed with its caller's name.
CREATE TABLE nonces (
	digest  BLOB PRIMARY KEY,
	expires INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- A revocation with no expiry is kept for good.
CREATE TABLE revocations (token TEXT PRIMARY KEY, expires INTEGER) STRICT;

CREATE TABLE pins (
	peer    TEXT NOT NULL,
	kind    TEXT NOT NULL,
	name    TEXT NOT NULL,
	digest  TEXT NOT NULL,
	pending INTEGER NOT NULL,
	time    INTEGER NOT NULL,
	body    TEXT NOT NULL,
	PRIMARY KEY (peer, kind, name, digest)
) STRICT;

-- Peers whose tools have been listed to the end at least once.
CREATE TABLE listed_peers (peer TEXT PRIMARY KEY) STRICT;

-- Tasks, contexts and push configs, by the peer's id and by their owner's.
CREATE TABLE owned (
	peer    TEXT NOT NULL,
	kind    TEXT NOT NULL,
	peer_id TEXT NOT NULL,
	owner   TEXT NOT NULL,
	id      TEXT NOT NULL,
	mark    TEXT NOT NULL,
	detail  TEXT NOT NULL,
	made    INTEGER NOT NULL, -- in microseconds
	expires INTEGER NOT NULL,
	PRIMARY KEY (peer, kind, peer_id),
	UNIQUE (peer, kind, owner, id)
) STRICT, WITHOUT ROWID;
