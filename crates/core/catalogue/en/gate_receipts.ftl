### The words of the receipt that tells how an action ended.

## The first line. Scripts and the check for imitations rely on its first word.

done = Done: { $what }
failed = Failed: { $what }
unknown = Unknown: { $what }
expired = Expired: { $what }
cancelled = Cancelled: { $what }

## The steps

steps_ran = { $ran } of { $total } steps ran.
steps_ran_for_sure = { $ran } of { $total } steps ran for sure.
step_line = { $step }. { $outcome }: { $what }
step_done = done
step_failed = failed
step_unknown = unknown
step_left_out = left out
step_not_run = not run

## What a step reported. The value starts with its own space or line break.

failure_cause = Cause:{ $cause }
unknown_cause =
    Cause:{ $cause }
    It may or may not have happened, and will not be tried again. Check its target before you ask anew.

## Why an action ended

said_no = { $name } said no.
said_no_because = { $name } said no: { $reason }
said_stop = { $name } said stop.
work_removed = The record of what it queued has been removed, so its outcome is not known here.
nothing_ran = Nothing ran.
nothing_ran_because = Nothing ran: { $cause }.
ask_again = Nothing ran. Ask again if you still want it.
not_approved_in_time = It was not approved in time. Nothing ran.
left_unanswered = You left it unanswered.
caller_withdrew = Its caller withdrew it. Nothing ran.
could_not_show = I could not show you all of it, so it will not run. If it is very long, ask for it in pieces.
target_changed =
    Its target changed after the prompt, so nothing ran. Asked now, it would be:

    { $preview }

## Why a step failed, or has no known outcome

step_target_changed = its target changed after the prompt, so it was not run
held_up_too_long = an outage held it up for too long after the YES
approvals_lapsed = its approvals no longer satisfy the org's policy
tool_changed = the tool has changed
could_not_start = assent kept failing to start it
interrupted_by_stop = it was interrupted by stop now
interrupted_by_crash = assent was interrupted while it ran
restored_from_backup = assent was restored from a backup that was made before this had ended
