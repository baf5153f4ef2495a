//! `assent chat`: the terminal as one more platform, through the same inbox, identity, gate and
//! outbox.

mod first_use;
mod input;
#[cfg(feature = "social")]
mod posts;
mod script;
mod terminal;

use std::{
    fs::File,
    io::{IsTerminal, Write},
};

use anyhow::{Result, anyhow, ensure};
use assent_base::config::Config;
use assent_store::Store;
pub(super) use first_use::create_local_org;
use input::Input;
use rustyline::{DefaultEditor, ExternalPrinter};
pub use script::Gateway;
use script::Script;
use serde_json::json;
pub use terminal::Terminal;

use super::OrgFlag;

#[derive(clap::Args)]
pub struct Options {
    /// A question or a command. It is answered, and the exit status says whether that went well
    #[arg(value_name = "MESSAGE")]
    words: Vec<String>,
    /// The member to speak as [default: the one you last were, or your user name]
    #[arg(long = "as", value_name = "NAME")]
    member: Option<String>,
    #[command(flatten)]
    org: OrgFlag,
}

/// One run of `assent chat`. Only one at a time can use a data folder.
pub struct Session {
    terminal: Terminal,
    input: Input,
    _only_chat: File,
}

impl Session {
    pub async fn open(
        config: &Config,
        store: &Store,
        options: &Options,
        json: bool,
    ) -> Result<Self> {
        let message = (!options.words.is_empty()).then(|| options.words.join(" "));
        let is_blank = message.as_ref().is_some_and(|text| text.trim().is_empty());
        ensure!(!is_blank, "the message is empty");
        let only_chat = File::create(config.data_dir.join("chat.lock"))?;
        only_chat.try_lock().map_err(|_| {
            anyhow!(
                "another `assent chat` is using {}",
                config.data_dir.display()
            )
        })?;
        let (speaker, greeting) = first_use::ensure(config, store, options).await?;

        let has_terminal = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
        if json || message.is_some() || !has_terminal {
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
                input: message.map_or(Input::Piped, Input::Argument),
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
            input: Input::Typed {
                editor: Box::new(editor),
                history,
            },
            _only_chat: only_chat,
        })
    }

    pub fn platform(&self) -> Terminal {
        self.terminal.clone()
    }

    /// Returns at the end of the input, or once `stop_asked` does. Unless a person is typing, it
    /// fails if any message did not get what it asked for.
    pub async fn talk(
        self,
        gateway: Gateway<'_>,
        stop_asked: impl Future<Output = ()>,
    ) -> Result<()> {
        let is_typed = matches!(self.input, Input::Typed { .. });
        let mut messages = self.input.read();
        if !is_typed {
            let script = Script::new(gateway, &self.terminal);
            return script.run(messages, stop_asked).await;
        }
        // No turn is waited for, so that the person can type `stop` while one runs.
        let passing_on = async {
            while let Some(message) = messages.recv().await {
                self.terminal.say(&message?).await?;
            }
            Ok(())
        };
        tokio::select! {
            ended = passing_on => ended,
            () = stop_asked => Ok(()),
        }
    }
}
