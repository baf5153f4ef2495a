//! `assent chat`: the terminal as one more platform, through the same inbox, identity, gate and
//! outbox.

mod first_use;
mod terminal;

use std::{
    fs::File,
    io::{BufRead, IsTerminal, Write},
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow};
use assent_base::config::Config;
use assent_core::jobs::Queue;
use assent_store::Store;
use rustyline::{DefaultEditor, ExternalPrinter, error::ReadlineError};
use serde_json::json;
pub use terminal::Terminal;
use tokio::sync::mpsc;

use super::OrgFlag;

const PROMPT: &str = "you> ";

#[derive(clap::Args)]
pub struct Options {
    /// The member to speak as [default: the one you last were, or your user name]
    #[arg(long = "as", value_name = "NAME")]
    member: Option<String>,
    #[command(flatten)]
    org: OrgFlag,
}

/// One run of `assent chat`. Only one at a time can use a data folder.
pub struct Session {
    terminal: Terminal,
    /// `None` when the lines come from a pipe or a file.
    editor: Option<(DefaultEditor, PathBuf)>,
    _only_chat: File,
}

impl Session {
    pub async fn open(
        config: &Config,
        store: &Store,
        options: &Options,
        json: bool,
    ) -> Result<Self> {
        let only_chat = File::create(config.data_dir.join("chat.lock"))?;
        only_chat.try_lock().map_err(|_| {
            anyhow!(
                "another `assent chat` is using {}",
                config.data_dir.display()
            )
        })?;
        let (speaker, greeting) = first_use::ensure(config, store, options).await?;

        if json || !std::io::stdin().is_terminal() || !std::io::stdout().is_terminal() {
            let print = move |text: &str| {
                let shown = if json {
                    json!({ "text": text }).to_string()
                } else {
                    format!("{text}\n")
                };
                drop(writeln!(std::io::stdout(), "{shown}"));
            };
            return Ok(Self {
                terminal: Terminal::new(speaker, Box::new(print)),
                editor: None,
                _only_chat: only_chat,
            });
        }
        println!("{greeting}\n");
        let mut editor = DefaultEditor::new()?;
        let history = config.data_dir.join("chat_history");
        // There is none on first use.
        let _ = editor.load_history(&history);
        // It prints above the line being typed, so that a reply never garbles it.
        let print: terminal::Printer = match editor.create_external_printer() {
            Ok(mut printer) => Box::new(move |text| drop(printer.print(format!("{text}\n\n")))),
            Err(_) => Box::new(|text| println!("{text}\n")),
        };
        Ok(Self {
            terminal: Terminal::new(speaker, print),
            editor: Some((editor, history)),
            _only_chat: only_chat,
        })
    }

    pub fn platform(&self) -> Terminal {
        self.terminal.clone()
    }

    /// Returns at the end of the input.
    pub async fn talk(self, queue: &Queue) -> Result<()> {
        let (typed, mut lines) = mpsc::channel(1);
        let is_piped = self.editor.is_none();
        // A thread of its own and not the runtime's, which would wait at exit for a read that never
        // returns.
        std::thread::spawn(move || match self.editor {
            Some((editor, history)) => read_typed(editor, &history, &typed),
            None => drop(
                std::io::stdin()
                    .lock()
                    .lines()
                    .try_for_each(|line| typed.blocking_send(line.map_err(Into::into))),
            ),
        });
        while let Some(line) = lines.recv().await {
            let line = line?;
            let line = line.trim_start_matches('\u{feff}').trim();
            if !line.is_empty() {
                self.terminal.say(line).await?;
            }
            // A person may type `stop` while a turn runs. A script's next line answers the last
            // reply.
            if is_piped {
                queue.drain().await?;
            }
        }
        Ok(())
    }
}

fn read_typed(mut editor: DefaultEditor, history: &Path, typed: &mpsc::Sender<Result<String>>) {
    loop {
        let line = match editor.readline(PROMPT) {
            Ok(line) => line,
            Err(ReadlineError::Eof | ReadlineError::Interrupted) => return,
            Err(error) => return drop(typed.blocking_send(Err(error.into()))),
        };
        // History is a convenience, and not worth ending the chat for.
        let _ = editor
            .add_history_entry(&line)
            .and_then(|_| editor.append_history(history));
        if matches!(line.trim(), "/quit" | "/exit") || typed.blocking_send(Ok(line)).is_err() {
            return;
        }
    }
}
