//! `/file`: the org's library, and the files of this conversation.

use assent_base::error::{Error, Result};
use assent_core::{delivery::Outgoing, files, files::Filter};

use super::{Context, Response};

const MAX_LISTED: usize = 20;

/// Sends the file of that name or id, or the only one that matches. Otherwise it lists those that
/// do.
pub async fn file(context: &Context<'_>) -> Result<Response> {
    let access = context.caller.file_access();
    let mut store = context.store();
    let words = context.rest;
    let found = match files::find(&mut store, &access, words).await {
        Ok(file) => vec![file],
        Err(error) if error.is_refusal() => {
            files::search(
                &mut store,
                &access,
                Filter {
                    words,
                    ..Filter::default()
                },
            )
            .await?
        }
        Err(error) => return Err(error),
    };
    let prefix = context.turn.prefix();
    match (&found[..], words.is_empty()) {
        ([], true) => Ok(Response::Say(
            "There are no files yet. Send me one, or use `assent file add`.".to_owned(),
        )),
        ([], false) => Err(Error::not_found(format!(
            "no file matches that; {prefix}file lists them"
        ))),
        ([file], false) => Ok(Response::Send(Outgoing::File {
            access,
            id: file.id,
        })),
        _ => {
            let lines = found.iter().take(MAX_LISTED).map(|file| {
                format!(
                    "{}: {file}{}\n",
                    file.id,
                    if file.is_private() {
                        ", yours alone"
                    } else {
                        ""
                    }
                )
            });
            let more = found
                .len()
                .checked_sub(MAX_LISTED)
                .filter(|more| *more > 0)
                .map(|more| format!("and {more} more\n"));
            let list: String = lines.chain(more).collect();
            Ok(Response::Say(format!(
                "{list}\n{prefix}file NAME sends one."
            )))
        }
    }
}
