### What the outbox and its sender add to the messages that they carry.

from_org = {"["}{ $org }] { $message }
gave_up = Failed: I kept running into trouble sending you a message, and have set it aside. Please ask again, or tell whoever runs assent.
member_unreachable =
    I can no longer reach { $member }, who was to be told:
    { $receipt }
prompt_too_long =
    This is too long for chat. Read all of it in { $file }, above.

    { $short_form }

## Files

file_sent_as_link = I can send { $limit } here at most, and this is { $file }. This link works for { $lifetime }: { $url }
file_too_large = I can send { $limit } here at most, and this is { $file }. With ASSENT_PUBLIC_URL set, I could send a link.
# The cause is the gateway's own, and has no full stop.
file_unavailable = I could not send that file: { $cause }.
# The cause is in the platform's words.
file_refused = I could not send that file: { $cause }
