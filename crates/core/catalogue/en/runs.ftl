### What is said of a call while it runs, and of what it printed.

## The message that is kept up to date. The check for imitations relies on its first word.

running = Running: { $what } · { $time }
running_with_line = Running: { $what } · { $time } · "{ $line }"
step_of = step { $step } of { $total }, { $what }
ended = Ended: { $what }

## How long it has run

seconds = { $seconds } s
minutes = { $minutes } min
hours = { $hours } h { $minutes } min
took = { $what } · { $time }
timed_out = it did not answer within its time-out of { $limit }

## Its output

all_is_in_log = That is the end of { $size }. All of it is in { $log }.
ends_are_in_log = That is the end of { $size }. Output past { $limit } is cut in the middle, and the rest is in { $log }.
rest_not_kept = That is the end of { $size }. The rest could not be kept.
result_is_in_log = All of it is in { $log }.
cut_here = {"["}… { $size } cut here …]
picture_not_kept = {"["}a picture that could not be kept]
read_failed = { $tool } failed: { $cause }

## A program

cannot_start = cannot start { $program } on this node: { $cause }
no_folder = its folder { $folder } is not on this node
exited_with = it exited with code { $code }
killed_by = it was ended by signal { $signal }
outlived = {"["}A process that it started could not be ended, and may still be running.]
