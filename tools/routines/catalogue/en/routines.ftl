### What routines say.

## The commands

about_remind = remind you of something, in a direct chat
about_every = have me do something on a schedule
about_routines = list, pause, resume or remove routines and reminders
remind_usage = write it like { $prefix }remind in 10 minutes check the canary, or { $prefix }remind every friday 4pm timesheet
every_usage = write it like { $prefix }every weekday 9am list yesterday's errors
will_remind = I will remind you { $when }. { $prefix }routines remove { $name } ends that.
will_remind_directly = I will remind you { $when }, in a direct chat.
no_routines = There are no routines here. { $prefix }remind and { $prefix }every add one.
now_paused = The routine { $name } is paused.
now_resumed = The routine { $name } is active.
now_removed = The routine { $name } is removed.

## A routine in a list

starts_once = on { $time }
starts_every = every { $schedule }
starts_on_webhook = { $format } webhook
starts_on_message = a message with { $pattern }
starts_on_message_from = a message with { $pattern }, from { $senders }
does_prompt = prompt: { $text }
does_run = run: { $tool }
does_say = say: { $text }
does_post = post the event
next_at = next { $time }
status_paused = paused
status_missed = missed
status_failing = paused after failures
and_more = and { $count } more

## The tools' prompts and receipts

add_routine_in = Add a routine in #{ $room }
add_private_routine = Add a routine in your direct chat
remove_routine = Remove the routine { $name }
label_prompt = Task
label_text = Text
label_does = Does
label_when = When
label_next = Next
named = Its name is { $name }.

## Refusals

no_such_routine = there is no routine named { $name }
owner_or_admin = only its owner or an admin can change the routine { $name }
room_has_no_name = a routine needs a named room, and this one has no name yet; an admin gives it one with !room NAME
other_room_needs_admin = only an admin can add a routine to another room; ask for it in that room
routines_make_none = a routine cannot add routines
every_or_at = give a schedule in every, or one time in at
at_needs_interval = a first time goes only with a schedule that is a length of time, such as 2h
prompt_or_say = give either a prompt, or a text to say
time_has_passed = that time has passed; give a later one
nothing_to_do = give it something to do: a prompt, a tool to run or words to say (on the command line: --prompt, --run or --say)
empty_text = its text is empty
text_too_long = its text is over { $max } characters
bad_max_runs = its runs an hour are from 1 to { $max }
wait_too_long = a proposal waits for { $longest } at most
too_many_routines = you have { $max } routines and reminders, which is the most; remove one first
empty_pattern = a pattern, and each choice in it, needs some text
pattern_too_long = a pattern has { $max } characters at most
bad_pattern = that is no regular expression that I can use: { $cause }
has_no_owner = the routine { $name } has no owner; add it again with one (on the command line: --as)
has_no_room = the routine { $name } has nowhere to speak; add it again with a room (on the command line: --in)
only_posts = the routine { $name } only posts its webhook's events, so there is nothing to run
over_limit = the routine { $name } has reached its limit of runs an hour, which is { $limit }

## Events. Each argument is outside text, and is put on one line afterwards.

unnamed_alert = An alert
alert_on = { $alert } on { $place }
firing = 🔥 { $alert }
resolved = ✅ Resolved: { $alerts }
resolved_after = ✅ Resolved after { $time }: { $alerts }
others_still_firing = { $resolved }. Still firing: { $count }
forge_event = 🔔 { $repository }: { $event }, by { $sender }
forge_connected = 🔔 { $repository }: its webhook works
json_event = 🔔 An event for { $routine }
not_looked_into = I am not looking into this: { $routine } has reached its limit of runs an hour, which is { $limit }.
storm_count = ⚡ { $count } more for { $routine }, too many to post one by one or to look into
storm_count_and_resolved = ⚡ { $count } more for { $routine }, too many to post one by one or to look into. Resolved meanwhile: { $resolved }
storm_resolved = ✅ Resolved: { $count } of those that were only counted for { $routine }

## A run. A text that follows a colon with no space starts with a space or a new line.

reminder = ⏰ Reminder:{ $text }
routine_says = The routine { $name } says:{ $text }
proposer = The routine { $name }
alert_has_resolved = its alert has resolved
late_run = This run of { $name } is late. It was due on { $due }.
late_reminder = This is late. It was due on { $due }.
run_failed = The routine { $name } failed: { $cause }
failed_in_a_row = it failed { $count } times in a row, last with “{ $cause }”
paused_until_resumed = The routine { $name } is paused, since { $cause }. Start it again with { $prefix }routines resume { $name }
paused_until_added_again = The routine { $name } is paused, since { $cause }. Whoever runs assent can add it again.
due_after_backup = A backup was restored. The routine { $name } fell due after that was made, first on { $due }, and may have run. I am not making up for it.
run_in_backup = A backup was restored. A run of the routine { $name } was under way in it, and I am not making it again: { $subject }

## Why a run was skipped or failed, for the log

is_paused = the routine is paused
is_frozen = the org is frozen, so nothing can be proposed
still_running = earlier runs have not ended
resolved_first = the alert resolved first
bots_in_a_loop = bots have started too many runs in a row
skipped_a_bots_message = The routine { $name } did not look into a bot's latest message, because bots had started { $runs } runs in a row. Please look at it yourself.
owner_is_gone = its owner is gone
room_is_gone = it has nowhere to speak any more
room_refuses = its room did not take the message
kept_failing = I kept running into trouble
in_a_backup = it was under way in a backup that was restored
