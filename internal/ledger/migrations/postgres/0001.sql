-- The tables of ../sqlite, which explains them. Names and ids that callers and
-- peers choose are bytea, because text cannot hold every string, and are indexed
-- by hash, because a B-tree refuses a long key.

CREATE TABLE chain (
	key_check  bytea NOT NULL,
	first      bigint NOT NULL,
	first_hash bytea NOT NULL,
	last       bigint NOT NULL,
	last_hash  bytea NOT NULL,
	seal       bytea NOT NULL
);

CREATE TABLE events (
	position bigint PRIMARY KEY,
	id       text COLLATE "C" NOT NULL UNIQUE,
	body     text NOT NULL,
	hash     bytea NOT NULL
);

CREATE TABLE flows (
	id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	name       bytea NOT NULL,
	started    bigint NOT NULL,
	expires    bigint NOT NULL,
	seq        bigint NOT NULL,
	size       bigint NOT NULL,
	spare_size bigint NOT NULL,
	EXCLUDE USING hash (name WITH =)
);

CREATE TABLE blocks (
	flow    bigint NOT NULL REFERENCES flows ON DELETE CASCADE,
	seq     bigint NOT NULL,
	digest  bytea NOT NULL,
	event   text NOT NULL,
	time    bigint NOT NULL,
	sender  bytea NOT NULL,
	tool    bytea NOT NULL,
	labels  bigint NOT NULL,
	dropped bigint NOT NULL,
	data    bytea,
	PRIMARY KEY (flow, seq),
	UNIQUE (flow, digest)
);
ALTER TABLE blocks ALTER data SET STORAGE EXTERNAL; -- hashes do not compress

CREATE TABLE tails (
	flow     bigint NOT NULL REFERENCES flows ON DELETE CASCADE,
	receiver bytea NOT NULL,
	sealed   bytea NOT NULL,
	PRIMARY KEY (flow, receiver)
);

CREATE TABLE holds (
	event    text PRIMARY KEY,
	digest   bytea NOT NULL,
	sealed   bytea NOT NULL,
	expires  bigint NOT NULL,
	approved bigint NOT NULL
);
CREATE INDEX holds_by_digest ON holds (digest);

CREATE TABLE nonces (digest bytea PRIMARY KEY, expires bigint NOT NULL);

CREATE TABLE revocations (token bytea PRIMARY KEY, expires bigint);

CREATE TABLE pins (
	peer    bytea NOT NULL,
	kind    text NOT NULL,
	name    bytea NOT NULL,
	digest  text NOT NULL,
	pending bigint NOT NULL,
	time    bigint NOT NULL,
	body    bytea NOT NULL
);
CREATE UNIQUE INDEX pins_once ON pins (peer, kind, sha256(name), digest);
CREATE INDEX pins_by_name ON pins USING hash (name);

CREATE TABLE listed_peers (peer bytea PRIMARY KEY);

CREATE TABLE owned (
	peer    bytea NOT NULL,
	kind    text NOT NULL,
	peer_id bytea NOT NULL,
	owner   bytea NOT NULL,
	id      bytea NOT NULL,
	mark    bytea NOT NULL,
	detail  bytea NOT NULL,
	made    bigint NOT NULL,
	expires bigint NOT NULL
);
-- The hashes come first, so that a lookup is never planned as a scan of a peer's rows.
CREATE UNIQUE INDEX owned_once_by_peer_id ON owned (sha256(peer_id), peer, kind);
CREATE UNIQUE INDEX owned_once_by_id ON owned (sha256(id), peer, kind, owner);
CREATE INDEX owned_by_peer_id ON owned USING hash (peer_id);
CREATE INDEX owned_by_id ON owned USING hash (id);

-- The state's key, unless it is kept outside the database.
CREATE TABLE secret (root bytea NOT NULL);
