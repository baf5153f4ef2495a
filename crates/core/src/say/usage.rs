//! How a tool is written as a command, and what was wrong with one.

use crate::catalogue::Words;

crate::messages! {
    from "usage.ftl";

    fn team_commands();
    fn more_commands(count: usize);
    fn tools_here(reads: usize, writes: usize);
    fn no_tools_here();
    fn in_direct_chat_only(names: impl Words);
    fn for_admins();
    fn for_direct_chats();
    fn no_help_for(name: &str);
    fn did_you_mean(name: &str, meant: &str);
    fn did_you_mean_help(name: &str, meant: &str);
    fn did_you_mean_tool(name: &str, meant: &str);

    fn usage(written: &str);
    fn more_arguments(count: usize);
    fn with_default(kind: &str, value: &str);
    fn optional(kind: &str);
    fn kind_text();
    fn kind_matching(pattern: &str);
    fn kind_integer();
    fn kind_number();
    fn kind_boolean();
    fn kind_choice(choices: &str);
    fn kind_list(kind: &str);
    fn kind_object(parts: &str);
    fn kind_map();
    fn kind_any();

    fn missing_argument(name: &str);
    fn unknown_argument(name: &str);
    fn misspelt_argument(name: &str, meant: &str);
    fn repeated_argument(name: &str);
    fn extra_value(value: &str);
    fn wrong_value(name: &str, kind: impl Words, value: &str);
    fn list_in_brackets(name: &str);
    fn unclosed_quote();
    fn does_not_fit(cause: impl Words);
    fn too_many_values(most: usize);
}
