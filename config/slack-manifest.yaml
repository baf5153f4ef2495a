# Paste this at https://api.slack.com/apps, under Create New App, From a manifest.
# For webhooks in place of Socket Mode, see docs/platforms/slack.md.
display_information:
  name: assent
  description: An AI teammate that cannot act without a YES
features:
  bot_user:
    display_name: assent
    always_online: true
  app_home:
    home_tab_enabled: false
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  agent_view:
    agent_description: Ask about your systems, or for a change. Nothing is changed without your YES.
    suggested_prompts:
      - title: What can you do?
        message: "!help"
      - title: Which tools do I have?
        message: "!tools"
      - title: What waits for my YES?
        message: "!pending"
  slash_commands:
    - command: /assent
      description: Run an assent command
      usage_hint: help
      should_escape: true
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - assistant:write # the agent view
      - chat:write # replies, streams, edits and the status in a thread
      - commands
      - im:history
      - im:write # starting a direct chat
      - channels:history # a YES or a follow-up in a thread, and the thread so far
      - groups:history
      - mpim:history
      - files:read
      - files:write
      - reactions:write # the sign of work in a direct chat
      - users:read # people's names, who is a guest, and who has been deactivated
settings:
  event_subscriptions:
    bot_events:
      - app_home_opened # the agent view
      - app_mention
      - message.im
      - message.channels
      - message.groups
      - message.mpim
      - app_uninstalled
      - tokens_revoked
      - user_change # an account that is deactivated is unlinked
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
  org_deploy_enabled: true
  token_rotation_enabled: false
