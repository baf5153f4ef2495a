-- What a command starts with on the bot's platform, for processes that write to a bot without
-- running it. The node that starts a bot keeps this current.
ALTER TABLE bots ADD COLUMN command_prefix TEXT NOT NULL DEFAULT '/';

UPDATE bots SET command_prefix = '!' WHERE platform IN ('slack', 'matrix');
