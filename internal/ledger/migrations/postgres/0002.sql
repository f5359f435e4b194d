ALTER TABLE holds ADD COLUMN caller bytea NOT NULL DEFAULT '';
CREATE INDEX holds_by_caller ON holds USING hash (caller) WHERE length(sealed) > 0;
