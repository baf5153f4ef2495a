## Connecting an account

code_format = A connect code looks like XXXX-XXXX. Send it as: { $prefix }connect XXXX-XXXX
connected = Connected to { $org } as { $member } ({ $role }). Ask me anything, or send { $prefix }help. I change nothing without your YES.
link_needs_yes = { $member } already has a chat account in { $org }, so I have asked there. This one is linked after that YES.
cannot_link = I can't link this account now: { $reason }.
wrong_code = That connect code is wrong, used or expired. Ask an admin for a new one.
too_many_wrong_codes = Too many wrong codes. Try again in { $wait }.
stranger = I don't know you yet. Send { $prefix }join to ask the admins to let you in. If you have a connect code, send it to me in a direct chat: { $prefix }connect XXXX-XXXX
welcome_back = Welcome back. Ask me anything, or send { $prefix }help.
pinned_to_another_org = This room is pinned to an org that you are not a member of.
org_changed = Your org here has changed: you are now speaking in { $org }.

## Messages that are not handled

too_fast = That is over { $limit } messages in a minute, so I am skipping yours until the minute is up. Please send them again then.
too_many_waiting = { $limit } messages of yours are waiting here, so I am skipping new ones until I catch up. Please send them again then.
gave_up = Failed: I kept running into trouble with a message of yours, and have set it aside. It changed nothing. Please try again, or tell whoever runs assent.
input_ended = the input ended before your YES
redis_away = I can't reach Redis, so I can't hold that for your YES. Nothing ran. Please ask again in a moment.

## Stop

stopped = Stopped.
stopping = Stopping: no further step will start. To interrupt one that is running, say stop now.
nothing_to_stop = Nothing of yours is running or waiting, so there is nothing to stop.

## Files and voice notes

file_too_large = I could not take { $file }: it is larger than { $limit }.
download_too_slow = I could not take { $file }: the download took too long.
file_not_taken = I could not take { $file }: { $reason }.
too_many_files = I took only the first { $limit } files of that message.
heard = I heard: “{ $words }”
heard_nothing = I heard no words in { $file }.
not_transcribed = I could not transcribe { $file }: { $reason }.
no_transcriber = this build of assent has no speech provider

## Removals and restored backups

bot_was_removed = the bot { $name } was removed
file_was_removed = the file { $name } was removed
member_was_removed = the member { $name } was removed
bot_removed_while_running = The bot { $bot } was removed while this was running, so look for its outcome with { $prefix }history: { $summary }
restored = assent was restored from a backup. Every change made since then is undone, so remove again any member, account or token that was removed, and look over the scheduled posts.
skipped_after_restore = I was restored from a backup in which a message of yours was waiting. I may have acted on it already, so I skipped it. Send it again if you still need it.

## Lists

list_separator = {", "}
one_and_other = { $one } and { $other }

## Why an adapter could not read a message. Each is found by the adapter's own words.

only_text_and_files = I can read only text, pictures and files.
undecryptable = I could not decrypt that message, as its key never reached me. Please send it again. If that fails too, check that your client sends to devices that you have not verified.
replied_to_not_fetched = The homeserver would not show me what that answers. Please send it as a new message.
