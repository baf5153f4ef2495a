//! `/file`: the org's library, and the files of this conversation.

use assent_base::error::Result;
use assent_core::{
    delivery::Outgoing,
    files,
    files::{File, Filter},
    say,
};
use assent_gate::pack::CommandResponse;

use super::context::BuiltInContext;

const MAX_LISTED: usize = 20;

/// Sends the file of that name or id, or the only one that matches. Otherwise it lists those that
/// do.
pub async fn file(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let access = context.caller.file_access();
    let mut store = context.store;
    let words = context.rest;
    let found = match files::find(&mut store, &access, words).await {
        Ok(file) => vec![file],
        Err(error) if error.is_refusal() => {
            let filter = Filter {
                words,
                ..Filter::default()
            };
            files::search(&mut store, &access, filter).await?
        }
        Err(error) => return Err(error),
    };
    match &found[..] {
        [] if words.is_empty() => Ok(context.say(say::commands::no_files())),
        [] => Err(context.refuse(say::commands::no_such_file())),
        [File { id, .. }] if !words.is_empty() => {
            Ok(CommandResponse::Send(Outgoing::File { access, id: *id }))
        }
        _ => Ok(CommandResponse::Say(list(context, &found))),
    }
}

fn list(context: &BuiltInContext<'_>, files: &[File]) -> String {
    let mut lines = Vec::new();
    for file in files.iter().take(MAX_LISTED) {
        let about = if file.is_private() {
            context.text(say::commands::private_file(file))
        } else {
            file.to_string()
        };
        lines.push(format!("{}: {about}", file.id));
    }
    if files.len() > MAX_LISTED {
        lines.push(context.text(say::commands::and_more(files.len() - MAX_LISTED)));
    }
    lines.push(String::new());
    lines.push(context.text(say::commands::how_to_get_a_file()));
    lines.join("\n")
}
