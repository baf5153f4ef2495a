-- Policies refer to a group by its name.
CREATE TABLE member_groups (
    org_id TEXT NOT NULL REFERENCES orgs ON DELETE CASCADE,
    name TEXT NOT NULL,
    PRIMARY KEY (org_id, name)
);

CREATE TABLE group_members (
    member_id TEXT NOT NULL REFERENCES members ON DELETE CASCADE,
    org_id TEXT NOT NULL,
    group_name TEXT NOT NULL,
    PRIMARY KEY (member_id, group_name),
    FOREIGN KEY (org_id, group_name) REFERENCES member_groups (org_id, name) ON DELETE CASCADE
);
CREATE INDEX group_members_by_group ON group_members (org_id, group_name);

-- False for someone who joined with their workspace, until an admin gives them a role or a group.
ALTER TABLE members ADD COLUMN is_confirmed BOOLEAN NOT NULL DEFAULT TRUE;

-- The account that may ask for a member's first connect code.
CREATE TABLE invitations (
    member_id TEXT PRIMARY KEY REFERENCES members ON DELETE CASCADE,
    org_id TEXT NOT NULL REFERENCES orgs ON DELETE CASCADE,
    bot_id TEXT NOT NULL REFERENCES bots ON DELETE CASCADE,
    account TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    UNIQUE (bot_id, account, org_id)
);

-- A bot that adds the full members of a workspace to an org, at their first message.
CREATE TABLE join_rules (
    bot_id TEXT PRIMARY KEY REFERENCES bots ON DELETE CASCADE,
    org_id TEXT NOT NULL REFERENCES orgs ON DELETE CASCADE,
    role TEXT NOT NULL,
    workspace TEXT NOT NULL
);

-- Every account that was ever linked in an org, or invited to it. No join rule admits one of these.
-- It names no bot, so that it outlasts a bot that is removed and added again.
CREATE TABLE known_accounts (
    org_id TEXT NOT NULL REFERENCES orgs ON DELETE CASCADE,
    account TEXT NOT NULL,
    PRIMARY KEY (org_id, account)
);
INSERT INTO known_accounts SELECT DISTINCT org_id, account FROM links;
