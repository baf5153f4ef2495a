## What each command does

about_post = Schedule a post; WHEN is like now or tomorrow 9am
about_posts = List the posts, or show one
about_edit = Change a post's text
about_move = Move a post, or send a failed one again
about_delete = Delete a post; with live, from its network too
about_draft = Save a draft
about_drafts = List the drafts
about_approve = Approve a draft, and schedule it
about_reject = Send a draft back
about_inbox = List comments that need a reply, or hear of new ones
about_reply = Answer a comment
about_done = Mark comments as handled
about_stats = Show the figures, or the best times to post
about_campaigns = List the campaigns, or show one
about_channels = List the channels
about_digest = Get the weekly digest

## The weekly digest, restored backups and removals

digest_heading = Weekly digest for { $org }
due_after_backup = it fell due after the backup that assent was restored from
channel_was_removed = the channel { $name } was removed
