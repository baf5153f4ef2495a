### How a tool is written as a command, and what was wrong with one.

## Help

team_commands = Your team's commands here:
more_commands = …and { $count } more. { $prefix }tools lists them.
tools_here = Tools that you can use here: { $reads } that run at once, and { $writes } that ask first. { $prefix }tools lists them.
no_tools_here = You can use no tools here.
in_direct_chat_only = In a direct chat also: { $names }
for_admins = Only an admin can use it.
for_direct_chats = It works only in a direct chat.
no_help_for = there is no command or tool named { $name } here; { $prefix }help lists them
did_you_mean = there is no command { $prefix }{ $name }; did you mean { $prefix }{ $meant }?
did_you_mean_help = there is no command or tool named { $name } here; did you mean { $meant }?
did_you_mean_tool = there is no tool named { $name }; did you mean { $meant }?

## A tool's arguments

usage = Usage: { $prefix }{ $written }
more_arguments = …and { $count } more
with_default = { $kind } (default: { $value })
optional = { $kind } (optional)
kind_text = text
kind_matching = text that matches { $pattern }
kind_integer = a whole number
kind_number = a number
kind_boolean = true or false
kind_choice = one of { $choices }
kind_list = a list, each { $kind }
kind_object = an object with the parts { $parts }
kind_map = an object
kind_any = any value

## Mistakes. Each is a reason, as in `refused`.

missing_argument = { $name } is missing
unknown_argument = there is no argument named { $name }; put a value that holds = in quotes
misspelt_argument = there is no argument named { $name }; did you mean { $meant }?
repeated_argument = { $name } is given twice
extra_value = “{ $value }” is one value too many; put a value that has spaces in quotes
wrong_value = { $name } takes { $kind }, and “{ $value }” is not that
list_in_brackets = { $name } is a list; write it as { $name }=a,b or in JSON
unclosed_quote = a quotation mark is not closed
does_not_fit = { $cause }
too_many_values = a command takes { $most } values at most; give more as JSON
