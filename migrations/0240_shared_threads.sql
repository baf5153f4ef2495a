-- In a group, a turn is kept under the key of the whole thread. `conversation` is then the key of its speaker's own
-- conversation there. It is NULL for a turn that is private to its member, as every earlier one is.
ALTER TABLE turns ADD COLUMN conversation TEXT;
CREATE INDEX turns_by_conversation ON turns (conversation, id) WHERE conversation IS NOT NULL;
