-- A draft may have no date. Its publish_at then only gives it a place in lists.
ALTER TABLE posts ADD COLUMN has_date BOOLEAN NOT NULL DEFAULT TRUE;
-- 'pending' while its network is asked to take it down, and 'failed' if that did not work.
ALTER TABLE posts ADD COLUMN takedown TEXT;
