## A value that cannot be put in its place

value_is_missing = { $argument } is missing
value_would_be_an_option = with that { $argument }, an argument of the program would start with “-”, and be taken for an option
value_has_control = { $argument } cannot hold a control character, such as NUL or ESC
value_is_no_segment = { $argument } is part of a path, so it cannot be empty, “.” or “..”
value_unfit_for_header = { $argument } goes into a header, so it cannot hold a line break or a control character, or start or end with a space
value_has_separator = no item of { $argument } can hold “{ $separator }”, which separates them
value_is_inexact = { $argument } is too large a number to be sent exactly
values_too_long = the values make the call too long: { $part } can have { $limit } KB at most
part_program_argument = one argument of a program
part_address = the address
part_header = a header

## A program that this node lacks

node_lacks_folder = the node { $node } has no folder { $folder }. The tool was added on { $added_on }, and every node needs that folder
node_lacks_program = the node { $node } has no program { $program } that it may run. The tool was added on { $added_on }, and every node needs that program

## An HTTP call

cannot_connect = nothing was sent to { $host }: { $cause }
no_answer = { $host } gave no answer: { $cause }
answered = { $host } answered { $status }
redirected = { $host } answered { $status }, a redirect to { $target }, which is not followed
answer_broke_off = the answer broke off: { $cause }
accepted_for_later = { $status }: the server has yet to finish it

## The prompt

label_request = Request
preview_timed_out = it took longer than { $limit }

## What a second person is shown of a tool that an admin adds

add_tool = Add the tool { $name }
replace_tool = Replace the tool { $name }
replace_import = Replace all the tools imported as { $name } with one tool
label_runs = Runs
label_preview = Before each prompt, with no YES
runs_unasked = at once, with no YES
runs_after_yes = after a YES
operators_tool = { $name } runs a program on the gateway's machine, so only the operator can replace or remove it
tool_was_removed = the tool { $name } was removed
