//! The list of commands, and how one is recognised in a message.

use std::collections::HashMap;

use assent_adapter::{MenuTranslation, Message};
use assent_base::language::Language;
use assent_core::spell;
use assent_gate::pack::{Command, Inventory};

use super::{
    built_in::{self, BuiltInCommand},
    context::CommandInfo,
};

/// These can keep a model busy, so `stop` interrupts them.
const SLOW: [&str; 2] = ["run", "prompt"];

/// Every command of this program.
#[derive(Default)]
pub struct Commands {
    /// In the order of the help.
    listed: Vec<CommandInfo>,
    by_name: HashMap<&'static str, Registered>,
}

/// A command, as it is looked up by name.
#[derive(Clone, Copy)]
pub struct Registered {
    pub info: CommandInfo,
    pub handler: Handler,
}

/// Who declared a command, which decides what it is given.
#[derive(Clone, Copy)]
pub enum Handler {
    BuiltIn(&'static BuiltInCommand),
    OfPack(&'static Command),
}

/// A command as it was typed. It may be a misspelt one.
pub struct TypedCommand<'a> {
    /// In lower case, with no prefix.
    pub name: String,
    pub rest: &'a str,
}

impl Commands {
    pub fn new(inventory: &Inventory) -> Self {
        let mut commands = Self::default();
        commands.add(built_in::HELP.info, Handler::BuiltIn(&built_in::HELP));
        for command in inventory.commands() {
            let info = CommandInfo {
                name: command.name,
                usage: command.usage,
                about: command.about,
                who: command.who,
                works_in_shared_rooms: command.works_in_shared_rooms,
            };
            commands.add(info, Handler::OfPack(command));
        }
        for command in built_in::OTHERS {
            commands.add(command.info, Handler::BuiltIn(command));
        }
        commands
    }

    fn add(&mut self, info: CommandInfo, handler: Handler) {
        let replaced = self.by_name.insert(info.name, Registered { info, handler });
        debug_assert!(replaced.is_none(), "two commands are named {}", info.name);
        self.listed.push(info);
    }

    pub fn listed(&self) -> &[CommandInfo] {
        &self.listed
    }

    pub fn find(&self, name: &str) -> Option<Registered> {
        self.by_name.get(name).copied()
    }

    /// For the platforms' command menus.
    pub fn menu(&self) -> Vec<assent_adapter::MenuCommand> {
        let entry = |info: &CommandInfo| assent_adapter::MenuCommand {
            name: info.name,
            usage: info.usage,
            about: (info.about)().into(),
            translations: Language::others().map(|it| translate(info, it)).collect(),
        };
        self.listed.iter().map(entry).collect()
    }

    /// The command that a message gives. Words that may not be the sender's own give none, but for
    /// the caption of a command that takes pictures.
    pub fn in_message<'a>(&self, message: &'a Message) -> Option<TypedCommand<'a>> {
        let typed = self.parse(&message.text)?;
        let takes_pictures = self
            .find(&typed.name)
            .is_some_and(|found| match found.handler {
                Handler::OfPack(command) => command.takes_pictures,
                Handler::BuiltIn(_) => false,
            });
        let is_caption = takes_pictures && !message.attachments.is_empty();
        (!message.secondhand || is_caption).then_some(typed)
    }

    pub fn is_known(&self, text: &str) -> bool {
        self.known_name(text).is_some()
    }

    /// Whether it is a command that is over in a moment.
    pub fn is_quick(&self, text: &str) -> bool {
        self.known_name(text)
            .is_some_and(|name| !SLOW.contains(&name))
    }

    pub fn takes_arguments(&self, text: &str) -> bool {
        self.known(text)
            .is_some_and(|found| !found.info.usage.is_empty())
    }

    /// Whether what follows the command's name may be words for people to read, and not only names
    /// and JSON.
    pub fn takes_prose(&self, text: &str) -> bool {
        self.known(text).is_some_and(|found| {
            matches!(found.handler, Handler::OfPack(_)) || found.info.name == "prompt"
        })
    }

    /// `/freeze` goes ahead of every queue, and `/unfreeze` must keep its order with it.
    pub fn is_freeze_or_unfreeze(&self, message: &Message) -> bool {
        !message.secondhand && matches!(self.known_name(&message.text), Some("freeze" | "unfreeze"))
    }

    fn known_name(&self, text: &str) -> Option<&'static str> {
        Some(self.known(text)?.info.name)
    }

    fn known(&self, text: &str) -> Option<Registered> {
        self.find(&self.parse(text)?.name)
    }

    /// Reads `/name rest` or `!name rest`. A path is no command, and nor is an exclamation such as
    /// `!important`.
    fn parse<'a>(&self, text: &'a str) -> Option<TypedCommand<'a>> {
        let text = text.trim();
        let words = text.strip_prefix(['/', '!'])?;
        let (name, rest) = words.split_once(char::is_whitespace).unwrap_or((words, ""));
        // Telegram's `/start` may carry a link's payload, which asks for no help on it.
        let (name, rest) = if name.eq_ignore_ascii_case("start") {
            ("help".to_owned(), "")
        } else {
            (name.to_lowercase(), rest)
        };
        let could_be_misspelt = text.starts_with('/')
            && !name.is_empty()
            && name
                .chars()
                .all(|c| c.is_alphanumeric() || "-_".contains(c));
        let rest = rest.trim();
        (self.find(&name).is_some() || could_be_misspelt).then_some(TypedCommand { name, rest })
    }
}

fn translate(info: &CommandInfo, language: Language) -> MenuTranslation {
    MenuTranslation {
        language: language.tag(),
        usage: language.show(spell::usage(info.usage)),
        about: language.show((info.about)()),
    }
}
