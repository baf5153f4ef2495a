### The words of the gate's prompts, and of the line that replaces a prompt's question once it is
### decided.

## The question

question = Reply YES to confirm or NO to cancel.
# A model's text that holds one of these is shown as a quote.
question_parts = yes to confirm, no to cancel
yes_button = Yes
no_button = No
asked_in_your_name = This was asked for in your name, { $place } (request { $id }).
needs_your_approval = { $requester } asked for this { $place }, and it needs your approval (request { $id }).

## Where an action was asked for

in_direct_chat = in a direct chat on { $platform }
in_group = in a group on { $platform }
through_client = through the client “{ $client }”
with_connect_code = with a connect code on { $platform }
in_console = in the console or through the API

## Notes above the question

choose_steps = To run only some steps, name them: yes 1,{ $step }
cannot_be_undone = This can't be undone.
steps_cannot_be_undone =
    { $count ->
        [one] Step { $steps } can't be undone.
       *[other] Steps { $steps } can't be undone.
    }
others_must_approve =
    { $others ->
        [one] After your YES, one more person must approve.
       *[other] After your YES, { $others } more people must approve.
    }
replaces_earlier = This replaces your earlier request, which will not run.
already_ran = ⚠️ The same call already ran { $ago } ago.
step_already_ran = ⚠️ The same call as step { $step } already ran { $ago } ago.
minutes =
    { $minutes ->
        [0] less than a minute
        [one] a minute
       *[other] { $minutes } minutes
    }

## Inside a preview

warning_label = Warning
read_with = Read with { $tool }
made_up_address = The model made up an address here, after reading outside text. Whoever owns it learns all of it.
more_fields = { $count } more
empty_value = (empty)
blank_lines = ⟨{ $count } blank lines⟩

## The first line of a prompt's short form

still_waiting = Still waiting:
to_be_sure = To be sure that you mean this one:
came_too_early = That came before this was shown, so nothing ran. Still waiting:
reminder = A reminder:

## Where an action stands

is_parked = ⏳ Waiting for a YES.
is_seconding = ⏳ Confirmed by { $names }. Waiting for approval.
is_running = ⏳ Confirmed by { $names }. It is running.
has_succeeded = ✅ Confirmed by { $names }. It ran.
has_failed = ⚠️ Confirmed by { $names }. It failed.
is_void = ⚠️ It is void. Whether it ran is unknown.
is_unknown = ⚠️ Confirmed by { $names }. Its outcome is unknown.
is_stale = 🚫 Confirmed by { $names }, but its target had changed. Nothing ran.
was_stopped = 🚫 Confirmed by { $names }. It was stopped part-way.
was_withdrawn = 🚫 Withdrawn. Nothing ran.
was_declined = 🚫 Declined by { $names }. Nothing ran.
has_expired = ⌛ It expired. Nothing ran.
was_superseded = 🚫 Replaced by a newer request. Nothing ran.
names_and = { $names } and { $name }
steps_then = { $steps }, then { $next }

## Above a model's text that could pass for a prompt or a receipt

written_by_model = The assistant wrote this. It is not a request from assent, nor a receipt:
