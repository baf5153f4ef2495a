## Labels and values that several prompts share

label_text = Text
label_when = When
label_note = Note
label_name = Name
label_brand = Brand
label_comment = Comment
label_of_item = { $label } { $number }/{ $items }
label_picture = {"  "}with picture
picture_with_alt = { $name }, alt text “{ $alt }”
picture_without_alt = { $name }, no alt text

## Scheduling posts. A post of several items is a thread.

draft_on = { $items ->
    [one] Draft a post on { $channels }
   *[other] Draft a thread on { $channels }
}
publish_on = { $items ->
    [one] Publish a post on { $channels }
   *[other] Publish a thread on { $channels }
}
schedule_on = { $items ->
    [one] Schedule a post on { $channels }
   *[other] Schedule a thread on { $channels }
}
draft_posts = { $posts ->
    [one] Draft { $posts } post
   *[other] Draft { $posts } posts
}
publish_posts = { $posts ->
    [one] Publish { $posts } post
   *[other] Publish { $posts } posts
}
schedule_posts = { $posts ->
    [one] Schedule { $posts } post
   *[other] Schedule { $posts } posts
}
create_posts = { $posts ->
    [one] Create { $posts } post
   *[other] Create { $posts } posts
}
label_draft_on = Draft on
label_publish_on = Publish on
label_schedule_on = Schedule on
label_planned_for = Planned for
label_campaign = Campaign
campaign_needs_approval = { $campaign }, so it needs approval
campaign_counts_as_review = { $campaign }, and this counts as its review
posts_created = { $posts ->
    [one] Post { $ids }
   *[other] Posts { $ids }
}

## Editing a post

edit_on = { $items ->
    [one] Edit a post on { $channel }
   *[other] Edit a thread on { $channel }
}
label_before = Before
label_after = After
label_goes_out = Goes out
needs_approval_again = It becomes a draft that needs approval again

## Moving a post

move_draft_on = Move a draft on { $channel }
unschedule_on = { $items ->
    [one] Unschedule a post on { $channel }
   *[other] Unschedule a thread on { $channel }
}
publish_now_on = { $items ->
    [one] Publish a post now on { $channel }
   *[other] Publish a thread now on { $channel }
}
move_on = { $items ->
    [one] Move a post on { $channel }
   *[other] Move a thread on { $channel }
}
label_was = Was
label_will_be = Will be
a_draft = a draft
a_draft_without_date = a draft with no date
a_draft_planned_for = a draft, planned for { $time }
label_careful = Careful
may_appear_twice = The last try may have got through. Look first, or it may appear twice
label_already_out = Already out
not_sent_again = { $items ->
    [one] { $items } item, not sent again
   *[other] { $items } items, not sent again
}

## Deleting a post

delete_draft_on = Delete a draft on { $channel }
delete_scheduled_on = { $items ->
    [one] Delete a scheduled post on { $channel }
   *[other] Delete a scheduled thread on { $channel }
}
delete_failed_on = { $items ->
    [one] Delete a failed post on { $channel }
   *[other] Delete a failed thread on { $channel }
}
delete_unpasted_on = Delete a post that waits to be pasted on { $channel }
delete_published_on = { $items ->
    [one] Delete a published post on { $channel }
   *[other] Delete a published thread on { $channel }
}
label_was_to_go_out = Was to go out
label_was_due = Was due
label_published = Published
label_on_channel = On { $channel }
is_taken_down = It is taken down
stays_up = It stays up; only assent forgets it
will_hear_when_off = It stays listed until it is off { $channel }, and you will hear how that went
taken_down = Taken down from { $channel }: { $excerpt }
still_up =
    Failed: { $excerpt } is still up: { $cause }. Remove it there.
    { $link }
cause_still_up = it could not be taken down, and is still up: { $cause }
cause_channel_removed = its channel was removed
cause_network_unreachable = its network could not be reached

## Reviewing a draft

approve_and_publish_on = Approve and publish a draft on { $channel }
approve_and_schedule_on = Approve and schedule a draft on { $channel }
approve_on = Approve a draft on { $channel }
reject_on = Reject a draft on { $channel }
label_note_to_author = Note to the author
draft_approved = { $reviewer } approved your draft { $id } for { $channel }: { $excerpt }
draft_rejected = { $reviewer } rejected your draft { $id } for { $channel }: { $excerpt }
reviewers_note = Their note: { $note }

## Campaigns

create_campaign = Create a campaign
archive_campaign = Archive the campaign { $name }
restore_campaign = Restore the campaign { $name }
change_campaign = Change the campaign { $name }
no_value = none
label_starts = Starts
label_ends = Ends
label_goals = Goals
goal = { $target } { $metric }
unmeasured_goal = { $target } { $metric } (no channel reports them)
label_utm_tags = UTM tags
added_to_links = added to links
label_about = About
label_client = Client
label_project = Project
label_tags = Tags
label_colour = Colour
add_to_campaign = Add a { $kind } to the campaign { $campaign }
take_out_of_campaign = Take a { $kind } out of the campaign { $campaign }
post_on_channel = { $excerpt } on { $channel }
label_which = Which
label_it_leaves = It leaves
already_so = That is already so; nothing will change
tagging_counts_as_review = It is scheduled, so this counts as its review
draft_will_need_approval = The draft will need approval
nothing_changed = Nothing changed

## Comments

mark_comments = { $comments ->
    [one] Mark { $comments } comment as { $status }
   *[other] Mark { $comments } comments as { $status }
}
mark_and_assign_comments = { $comments ->
    [one] Mark { $comments } comment as { $status }, and assign to { $assignee }
   *[other] Mark { $comments } comments as { $status }, and assign to { $assignee }
}
assign_comments = { $comments ->
    [one] Assign { $comments } comment to { $assignee }
   *[other] Assign { $comments } comments to { $assignee }
}
status_needs_reply = needing a reply
status_handled = handled
status_ignored = ignored
nobody = nobody
comment_from = { $excerpt } from { $author }
comments_assigned = { $comments ->
    [one] { $assigner } assigned { $comments } comment to you; see { $prefix }inbox mine
   *[other] { $assigner } assigned { $comments } comments to you; see { $prefix }inbox mine
}
reply_to_comment_on = Reply to a comment on { $channel }
comment_under_post_on = Comment under your post on { $channel }
label_from = From
label_your_reply = Your reply
already_answered = This is a second reply. It was already answered with { $excerpt }
label_under = Under
new_comments = { $comments ->
    [one] { $comments } new comment on { $channel }, under { $excerpt }
   *[other] { $comments } new comments on { $channel }, under { $excerpt }
}
new_comment =
    From { $author }: { $excerpt }
    { $prefix }reply { $id } …
inbox_shows_the_rest = { $prefix }inbox shows the rest.
channel_cannot_sign_in = { $channel } can no longer sign in: { $cause }. Run `assent channel add { $kind }` again.

## Publishing

due_to_paste = { $items ->
    [one] Your post for { $channel } is due. Once it is up, send { $prefix }pasted { $id }. Here it is, to paste:
   *[other] Your thread for { $channel } is due. Once it is up, send { $prefix }pasted { $id }. Here it is, to paste:
}
due_to_paste_for_author = A post for { $channel } is due, and its author has no chat account. Once it is up, send { $prefix }pasted { $id }. Here it is, to paste:
mark_pasted_on = Mark a post on { $channel } as published
published_on = Published on { $channel }: { $excerpt }
held_back = { $excerpt } missed its time on { $channel }, { $due }, so I held it back. Should it still go?
cause_held_back = it was over an hour late, and was held back
cause_kept_failing = assent kept failing while it sent it; its log says why
cause_outcome_unknown = outcome unknown: { $cause }
publishing_unknown = Unknown: { $excerpt } may or may not be on { $channel }: { $cause }. Look there before you send it again.
publishing_failed = Failed: { $excerpt } was not published on { $channel }: { $cause }.
work_scheduled = Scheduled on { $channel }: { $excerpt }
work_queued = Queued: { $excerpt } is not on { $channel } yet.
work_to_paste = { $excerpt } waits for someone to paste it on { $channel }.
work_called_off = { $excerpt } was deleted or made a draft before it went out on { $channel }.
work_taking_down = Queued: { $excerpt } is not off { $channel } yet.
work_still_up = Failed: { $excerpt } on { $channel }: { $cause }.
thread_stopped = { $items ->
    [one] The thread stopped after { $items } item, and would go on from there.
   *[other] The thread stopped after { $items } items, and would go on from there.
}
send_or_drop =
    To send it: { $prefix }move { $id } now
    To drop it: { $prefix }delete { $id }

## Figures

no_figures_for_campaign = None of its posts has figures from a network yet.
no_figures_for_days = There are no figures for those days. They are synced from Bluesky and Mastodon channels, from the day that each is added.
no_figures_for_best_time = No post of the last 90 days has any views, likes or comments, so there is nothing to go by.

## Writing copy

write_short_post = Write a short post, and schedule nothing
write_long_post = Write a long post, and schedule nothing
write_short_thread = Write a thread of short posts, and schedule nothing
write_long_thread = Write a thread of long posts, and schedule nothing
label_pictures = Pictures
pictures_up_to = up to { $pictures }, with { $provider }, { $model }
label_their_cost = Their cost
cost_up_to = up to about { $cost }
label_in_the = In the
no_picture = No picture { $number }: { $cause }
rebuild_brand_memory = { $posts ->
    [one] Rebuild brand memory from { $posts } published post
   *[other] Rebuild brand memory from { $posts } published posts
}
label_it_forgets = It forgets
posts_forgotten = { $posts ->
    [one] { $posts } post
   *[other] { $posts } posts
}

## The weekly digest, restored backups and removals

digest_heading = Weekly digest for { $org }
due_after_backup = it fell due after the backup that assent was restored from
channel_was_removed = the channel { $name } was removed
picture_lost = Post { $id }, { $excerpt }, has lost a picture: { $cause }. It cannot be scheduled until it is edited, as with { $prefix }edit.
