## /new in a group

cleared_for_everyone = Starting afresh: I have forgotten this thread, for everyone in { $org }.
cleared_for_viewer = I have forgotten your own turns in this thread. A member can make me forget all of it.

## readRoom

no_room_to_read = only a group can be read, from a message in it, on a platform that lets a bot read earlier messages
room_not_read = the room could not be read: { $cause }
room_too_slow = the platform did not give the room's messages in time

## What is one person's own

personal_needs_second = this is yours alone, and policy would show it to a second person for approval
