-- The language of what code says in chat, by its tag. A member with none has their org's.
ALTER TABLE orgs ADD COLUMN language TEXT NOT NULL DEFAULT 'en';
ALTER TABLE members ADD COLUMN language TEXT;
