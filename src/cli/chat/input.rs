//! Where the messages of `assent chat` come from.

use std::path::PathBuf;

use anyhow::{Context, Result};
use rustyline::{DefaultEditor, error::ReadlineError};
use tokio::sync::mpsc;

const PROMPT: &str = "you> ";

pub type Messages = mpsc::Receiver<Result<String>>;

pub enum Input {
    /// By a person at a terminal.
    Typed {
        editor: Box<DefaultEditor>,
        history: PathBuf,
    },
    /// From a pipe or a file, one message a line.
    Piped,
    /// One message, of any number of lines.
    Argument(String),
}

impl Input {
    /// Each message that is not blank, up to `/quit` or the end.
    pub fn read(self) -> Messages {
        let (sender, messages) = mpsc::channel(1);
        // A thread of its own and not the runtime's, which would wait at exit for a read that never
        // returns.
        std::thread::spawn(move || {
            for line in self.lines() {
                let line = line.map(|line| line.trim_start_matches('\u{feff}').trim().to_owned());
                match line.as_deref() {
                    Ok("") => continue,
                    Ok("/quit" | "/exit") => return,
                    _ => {}
                }
                let is_unreadable = line.is_err();
                if sender.blocking_send(line).is_err() || is_unreadable {
                    return;
                }
            }
        });
        messages
    }

    fn lines(self) -> Box<dyn Iterator<Item = Result<String>>> {
        match self {
            Self::Argument(message) => Box::new(std::iter::once(Ok(message))),
            Self::Piped => {
                let lines = std::io::stdin().lines();
                Box::new(lines.map(|line| line.context("cannot read the input as UTF-8 text")))
            }
            Self::Typed {
                mut editor,
                history,
            } => Box::new(std::iter::from_fn(move || match editor.readline(PROMPT) {
                Ok(line) => {
                    // History is a convenience, and not worth ending the chat for.
                    let _ = editor
                        .add_history_entry(&line)
                        .and_then(|_| editor.append_history(&history));
                    Some(Ok(line))
                }
                Err(ReadlineError::Eof | ReadlineError::Interrupted) => None,
                Err(error) => Some(Err(error.into())),
            })),
        }
    }
}
