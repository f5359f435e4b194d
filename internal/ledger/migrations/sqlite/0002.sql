-- Each caller may have only so many held calls. Those from before count towards nobody's limit.
ALTER TABLE holds ADD COLUMN caller TEXT NOT NULL DEFAULT '';
CREATE INDEX holds_by_caller ON holds (caller, expires, digest, length(sealed)) WHERE length(sealed) > 0;
