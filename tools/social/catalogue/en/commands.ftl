## What each command does

about_post = Schedule a post; WHEN is like now or tomorrow 9am
about_posts = List the posts, or show one
about_edit = Change a post's text
about_move = Move a post, or send a failed one again
about_delete = Delete a post; with live, from its network too
about_pasted = Say that you have pasted a manual channel's post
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

## Refusals

say_where = say where, as in { $prefix }{ $command } to { $example } tomorrow 9am Hello. The channels are { $channels }, or all
say_when = say when, as in { $prefix }post tomorrow 9am Hello, or { $prefix }post now Hello
days_out_of_range = give 1 to { $most } days

## Lists of posts

heading_scheduled = Scheduled
heading_to_paste = To paste
heading_not_sent = Not sent
heading_published = Published
heading_drafts = Drafts
and_more = and more
no_posts = There are no posts yet. Try { $prefix }post tomorrow 9am Hello world
posts_hint = { $prefix }posts ID shows one. { $prefix }edit, { $prefix }move and { $prefix }delete change it.
no_drafts = There are no drafts. { $prefix }draft TEXT writes one.
drafts_hint = { $prefix }approve ID [WHEN] schedules one, and { $prefix }reject ID [NOTE] sends it back.

## One post

post_headline = Post { $id } on { $channel }: { $state }
state_draft = draft
state_scheduled = scheduled
state_publishing = publishing
state_to_paste = to paste
state_published = published
state_taking_down = being taken down
state_not_sent = not sent
review_pending = pending
review_approved = approved
review_rejected = rejected
label_date = Date
label_approval = Approval
label_by = By
label_link = Link
label_error = Error

## Channels

heading_channels = Channels
no_channels = There are no channels yet. `assent channel add feed` makes one.
channel_disabled = disabled
channel_needs_credentials = needs new credentials
channel_bot_removed = its bot was removed
channel_bot_refused = its bot needs new credentials

## Campaigns

heading_campaigns = Campaigns
no_campaigns = There are no campaigns. Ask for one, or { $prefix }run campaignCreate {"{"}"name": "Launch"{"}"}
campaigns_hint = { $prefix }campaigns NAME shows how one is going.
from_day = from { $day }
until_day = until { $day }
campaign_heading = Campaign { $name }
campaign_posts = { $drafts ->
    [one] Posts: { $published } published, { $scheduled } scheduled, { $drafts } draft, { $failed } not sent
   *[other] Posts: { $published } published, { $scheduled } scheduled, { $drafts } drafts, { $failed } not sent
}
campaign_to_paste = To paste: { $posts }
campaign_drew = It drew { $likes } and { $comments }.
campaign_goal = Goal: { $current } of { $target } { $metric } ({ $percent }%)
campaign_unmeasured_goal = Goal: { $goal }
campaign_best_post = Best: { $excerpt }
campaign_next_post = Next: { $time } { $excerpt }

## Comments

heading_inbox = Comments that need a reply
inbox_empty = No comment needs a reply. { $prefix }inbox on tells you of new ones.
comment_under = Under { $excerpt }
comment_author = From { $author }:
older_comments_follow = Older ones follow once these are dealt with.
inbox_hint = { $prefix }reply ID TEXT answers one, and { $prefix }done ID clears it.
inbox_on = I will tell you of new comments, in a direct chat.
inbox_off = I won't tell you of new comments.
digest_on = You will get the digest on Mondays at 07:00, in a direct chat, if it is turned on for this gateway (digest.enabled) and the org has a model.
digest_off = You won't get the weekly digest.

## Figures. A total may be negative, so only exactly 1 is singular.

last_days = { $days ->
    [one] The last { $days } day
   *[other] The last { $days } days
}
change_from = ({ $percent }%, from { $before })
figure = { $metric ->
    [impressions] Impressions
    [likes] Likes
    [comments] Comments
    [shares] Shares
   *[followers] Followers
}: { $total }
impressions = { $total ->
    [1] { $total } impression
   *[other] { $total } impressions
}
likes = { $total ->
    [1] { $total } like
   *[other] { $total } likes
}
comments = { $total ->
    [1] { $total } comment
   *[other] { $total } comments
}
shares = { $total ->
    [1] { $total } share
   *[other] { $total } shares
}
followers = { $total ->
    [1] { $total } follower
   *[other] { $total } followers
}
heading_best_times = Best times, by engagement ({ $zone })
best_time = { $posts ->
    [one] { $weekday } { $time }: { $average } on average, over { $posts } post
   *[other] { $weekday } { $time }: { $average } on average, over { $posts } posts
}
