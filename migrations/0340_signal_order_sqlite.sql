-- Each org's settings have a signal of their own, and a process reads only those raised since it last looked.
CREATE INDEX signals_by_count ON signals (count);
