-- The patterns of the only tools that a token may use, between spaces.
ALTER TABLE tokens ADD COLUMN tools TEXT;
