### Why a post, a channel, a comment or a campaign cannot be used as asked. Each is a clause.

channel_disabled = { $name } is disabled; `assent channel enable` turns it on
channel_needs_credentials = { $name } needs new credentials; run `assent channel add { $kind }` again
bot_removed = the bot that posted to { $name } was removed; `assent channel add { $kind }` gives it another
bot_refused = the bot that posts to { $name } needs new credentials; run `assent bot add { $kind }` again
no_such_channel = channel { $typed } not found; { $choices }
which_channel = say which channel; { $choices }
no_channel_yet = there is no channel yet: `assent channel add feed` makes one
channels_are = the channels are { $names }
no_such_comment = comment { $typed } not found
being_published = post { $id } is being published right now
being_taken_down = post { $id } is being taken down right now
not_to_paste = post { $id } is not waiting to be pasted
bad_link = the link must start with https://, and have { $most } characters at most
handed_over = post { $id } has been handed over to paste; to edit it, first move it or make it a draft
picture_removed = its picture { $name } has been removed; edit the post first, which drops it
already_published = post { $id } is already published
no_posting_times = { $channel } has no posting times
no_such_post = post { $typed } not found
post_changed = post { $id } changed just now; look at it again
campaign_archived = the campaign { $name } is archived
no_such_campaign = campaign { $typed } not found
not_a_draft = post { $id } is not a draft
already_reviewed = the draft is already { $verdict }
changes_nothing = that would change nothing
takes_no_replies = only a post that is published on Bluesky or Mastodon takes replies
cannot_take_down = assent cannot take a post down from { $channel }; remove it there
same_text = the post already says exactly that
items_went_out = { $items ->
    [one] the first { $items } item went out already, and must stay
   *[other] the first { $items } items went out already, and must stay
}
move_does_not_publish = moving a draft does not publish it; approve it for now instead
same_time = the post is already set for that time
empty_post = a post needs text or an attachment
too_many_attachments = an item has up to { $most } attachments, and an alt text for each
not_a_picture = { $file } cannot be attached; a post takes PNG, JPEG, GIF and WebP pictures
not_approved = post { $id } has not been approved yet
picture_too_large = { $name } is { $size }, and { $channel } takes { $limit } at most
the_item = item { $number }
the_text = the text
the_reply = the reply
too_long = { $which } is { $length } characters as { $channel } counts them, { $over } over its limit of { $limit }
in_post = post { $number }: { $cause }
