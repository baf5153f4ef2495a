//! Chat commands. They need no model, and a tool's write is parked like any other.

mod account;
mod admin;
mod ai;
mod approvals;
mod audience;
mod files;
mod posts;
mod tools;
mod views;

use assent_adapter::{Attachment, MenuCommand as MenuEntry, Message};
use assent_agent::Input;
use assent_base::{
    error::{Error, Result},
    text::{clip, one_line},
};
use assent_core::{
    delivery::Outgoing,
    files::{FileId, attached},
    jobs::Lease,
    tenancy::{Member, Role},
};
use assent_gate::{Call, Called, Caller};
use assent_store::{Store, Tx};
use futures::future::BoxFuture;
use serde_json::Value;

use super::turn::Turn;

struct Command {
    menu: MenuEntry,
    access: Access,
    handler: for<'a> fn(&'a Context<'a>) -> BoxFuture<'a, Result<Response>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Anyone,
    /// Its answer is a secret.
    Alone,
    Admin,
    /// It shows codes or people, so it works only where nobody else can read the answer.
    AdminAlone,
}

impl Access {
    fn is_for_admins(self) -> bool {
        matches!(self, Self::Admin | Self::AdminAlone)
    }
}

/// Declares a command: its name, how what follows is written, what it does, who may use it, and its
/// handler.
macro_rules! command {
    ($name:literal $usage:literal, $about:literal, $access:ident, $handler:path) => {
        Command {
            menu: MenuEntry {
                name: $name,
                usage: $usage,
                about: $about,
            },
            access: Access::$access,
            handler: |context| Box::pin($handler(context)),
        }
    };
}

#[rustfmt::skip]
static COMMANDS: &[Command] = &[
    command!("help" "", "List the commands", Anyone, help),
    command!("post" "[to CHANNEL] WHEN TEXT", "Schedule a post; WHEN is like now or tomorrow 9am", Anyone, posts::post),
    command!("posts" "[ID]", "List the posts, or show one", Anyone, posts::posts),
    command!("edit" "ID TEXT", "Change a post's text", Anyone, posts::edit),
    command!("move" "ID WHEN", "Move a post, or send a failed one again", Anyone, posts::move_to),
    command!("delete" "ID [live]", "Delete a post; with live, from its network too", Anyone, posts::delete),
    command!("draft" "[to CHANNEL] [WHEN] TEXT", "Save a draft", Anyone, posts::draft),
    command!("drafts" "", "List the drafts", Anyone, posts::drafts),
    command!("approve" "ID [WHEN]", "Approve a draft, and schedule it", Anyone, posts::approve),
    command!("reject" "ID [NOTE]", "Send a draft back", Anyone, posts::reject),
    command!("inbox" "[mine | on | off]", "List comments that need a reply, or hear of new ones", Anyone, audience::inbox),
    command!("reply" "ID TEXT", "Answer a comment", Anyone, audience::reply),
    command!("done" "ID", "Mark comments as handled", Anyone, audience::done),
    command!("stats" "[DAYS | best]", "Show the figures, or the best times to post", Anyone, audience::stats),
    command!("campaigns" "[NAME]", "List the campaigns, or show one", Anyone, audience::campaigns),
    command!("channels" "", "List the channels", Anyone, audience::channels),
    command!("digest" "on | off", "Get the weekly digest", Anyone, audience::digest),
    command!("pending" "", "Show what waits for your answer", Anyone, approvals::pending),
    command!("undo" "", "Reverse your last action", Anyone, approvals::undo),
    command!("history" "", "Show your latest actions", Anyone, approvals::history),
    command!("tools" "[WORD]", "List the tools, and which of them ask first", Anyone, tools::list),
    command!("run" "TOOL {json}", "Call a tool yourself", Anyone, tools::run),
    command!("file" "[NAME]", "List the files, or get one", Anyone, files::file),
    command!("prompt" "[NAME [MORE]]", "List the saved prompts, or send one", Anyone, ai::prompt),
    command!("spend" "", "Show what AI has cost, and the budgets", Anyone, ai::spend),
    command!("new" "", "Start this conversation afresh", Anyone, account::new),
    command!("whoami" "", "Show who you are here", Anyone, account::whoami),
    command!("login" "", "Get a link that signs you in to the web console", Alone, account::login),
    command!("timezone" "[ZONE]", "Show or set your time zone", Anyone, account::timezone),
    command!("org" "[NAME | pin | unpin]", "Show or switch your org, or pin this room to it", Anyone, account::org),
    command!("connect" "CODE", "Link this account with a connect code", Anyone, help),
    command!("disconnect" "", "Unlink this account", Anyone, account::disconnect),
    command!("invite" "NAME [ROLE]", "Add a member, and get their connect code", AdminAlone, admin::invite),
    command!("members" "", "List the members and their accounts", AdminAlone, admin::members),
    command!("unlink" "NAME", "Revoke a member's accounts", AdminAlone, admin::unlink),
    command!("freeze" "", "Stop every write and scheduled post", Admin, admin::freeze),
    command!("unfreeze" "", "Let writes and posts go again", Admin, admin::unfreeze),
];

struct Context<'a> {
    turn: &'a Turn<'a>,
    caller: &'a Caller,
    /// What follows the command's name.
    rest: &'a str,
    attachments: &'a [Attachment],
    menu: MenuEntry,
}

/// What a command comes to. An error that [is a refusal](Error::is_refusal) is said to the person.
enum Response {
    Say(String),
    /// Said after these files are sent.
    Show(String, Vec<FileId>),
    Send(Outgoing),
    /// Said once the transaction commits, which it does together with the end of the turn.
    Commit(Tx, String),
    /// One read, whose result is shown, or writes, which are parked as one plan.
    Call(Vec<Call>),
    /// Goes to the agent, as if the person had typed it.
    Ask(String),
}

pub struct Typed<'a> {
    name: String,
    rest: &'a str,
}

impl Typed<'_> {
    /// It may be a picture's caption. Such a command does nothing but show a prompt.
    pub fn takes_pictures(&self) -> bool {
        ["post", "draft", "edit"].contains(&self.name.as_str())
    }
}

/// For the platforms' command menus.
pub fn menu() -> Vec<MenuEntry> {
    COMMANDS.iter().map(|command| command.menu).collect()
}

/// Reads `/name rest` or `!name rest`. A path is no command, and nor is an exclamation such as
/// `!important`.
pub fn parse(text: &str) -> Option<Typed<'_>> {
    let text = text.trim();
    let words = text.strip_prefix(['/', '!'])?;
    let (name, rest) = words.split_once(char::is_whitespace).unwrap_or((words, ""));
    let name = if name.eq_ignore_ascii_case("start") {
        "help".to_owned()
    } else {
        name.to_lowercase()
    };
    let could_be_misspelt =
        text.starts_with('/') && !name.is_empty() && name.chars().all(char::is_alphanumeric);
    (find(&name).is_some() || could_be_misspelt).then(|| Typed {
        name,
        rest: rest.trim(),
    })
}

pub fn is_known(text: &str) -> bool {
    parse(text).is_some_and(|typed| find(&typed.name).is_some())
}

/// Whether it is a command, and not one of the two that can keep a model busy.
pub fn is_quick(text: &str) -> bool {
    parse(text).is_some_and(|typed| {
        find(&typed.name).is_some() && !["run", "prompt"].contains(&typed.name.as_str())
    })
}

/// Whether it is `/freeze`, or the `/unfreeze` that must keep its order with it.
pub fn is_brake(message: &Message) -> bool {
    !message.secondhand
        && parse(&message.text)
            .is_some_and(|typed| ["freeze", "unfreeze"].contains(&typed.name.as_str()))
}

fn find(name: &str) -> Option<&'static Command> {
    COMMANDS.iter().find(|command| command.menu.name == name)
}

pub(super) async fn run(
    turn: &Turn<'_>,
    caller: &Caller,
    typed: Typed<'_>,
    attachments: &[Attachment],
    lease: &mut Lease,
) -> Result<()> {
    match respond(turn, caller, typed, attachments).await {
        Ok(Response::Show(words, files)) => show(turn, caller, words, &files, lease).await,
        Ok(Response::Say(words)) => turn.say(&words, lease).await,
        Ok(Response::Send(message)) => {
            turn.end(turn.comms.store.begin().await?, Some(message), None, lease)
                .await
        }
        Ok(Response::Commit(tx, words)) => {
            turn.end(tx, Some(Outgoing::Notice(words)), None, lease)
                .await
        }
        Ok(Response::Call(calls)) => call(turn, caller, calls, lease).await,
        Ok(Response::Ask(text)) => {
            let input = Input::Said {
                text,
                quoted: Vec::new(),
                attached: Vec::new(),
            };
            Box::pin(turn.ask_agent(caller, input, None, lease)).await
        }
        Err(refusal) if refusal.is_refusal() => {
            turn.say(&sentence(&refusal.to_string()), lease).await
        }
        Err(error) => Err(error),
    }
}

async fn respond(
    turn: &Turn<'_>,
    caller: &Caller,
    Typed { name, rest }: Typed<'_>,
    attachments: &[Attachment],
) -> Result<Response> {
    let prefix = turn.prefix();
    let unknown = || {
        Error::not_found(format!(
            "there is no command {prefix}{}; {prefix}help lists them",
            clip(&name, 40)
        ))
    };
    let command = find(&name).ok_or_else(unknown)?;
    if command.access.is_for_admins() && caller.member.role != Role::Admin {
        return Err(Error::invalid(format!(
            "only an admin can use {prefix}{name}"
        )));
    }
    if matches!(command.access, Access::Alone | Access::AdminAlone) && !turn.conversation.direct {
        return Err(Error::invalid(format!(
            "send {prefix}{name} to me in a direct chat"
        )));
    }
    (command.handler)(&Context {
        turn,
        caller,
        rest,
        attachments,
        menu: command.menu,
    })
    .await
}

async fn call(turn: &Turn<'_>, caller: &Caller, calls: Vec<Call>, lease: &mut Lease) -> Result<()> {
    let mut steps = Vec::new();
    for Call { tool, args } in calls {
        match turn.comms.gate.call(caller, &tool, args).await {
            Ok(Called::Write(step)) => steps.push(step),
            Ok(Called::Read(result)) => {
                return show(
                    turn,
                    caller,
                    tools::show(&tool, &result),
                    &Vec::from_iter(attached(&result)),
                    lease,
                )
                .await;
            }
            Err(refusal) => return turn.say(&sentence(&refusal.message), lease).await,
        }
    }
    let Some(parking) = turn.ready_to_park(caller, steps, false, lease).await? else {
        return Ok(());
    };
    turn.end(turn.comms.store.begin().await?, None, Some(parking), lease)
        .await
}

async fn show(
    turn: &Turn<'_>,
    caller: &Caller,
    words: String,
    files: &[FileId],
    lease: &mut Lease,
) -> Result<()> {
    let mut tx = turn.comms.store.begin().await?;
    turn.send_ahead(&mut tx, caller, None, files).await?;
    turn.end(tx, Some(Outgoing::Notice(words)), None, lease)
        .await
}

/// A refusal for chat. Its words may quote outside text, so they never open the message, where a
/// receipt's would.
fn sentence(refusal: &str) -> String {
    let refusal = one_line(&clip(refusal, 1500));
    format!(
        "I can't do that: {refusal}{}",
        if refusal.ends_with(['.', '?', '…']) {
            ""
        } else {
            "."
        }
    )
}

impl Context<'_> {
    fn store(&self) -> &Store {
        &self.turn.comms.store
    }

    fn member(&self) -> &Member {
        &self.caller.member
    }

    fn usage(&self) -> Error {
        Error::invalid(format!(
            "write it as {}{} {}",
            self.turn.prefix(),
            self.menu.name,
            self.menu.usage
        ))
    }

    /// Runs a read tool through the gate.
    async fn read(&self, tool: &str, args: Value) -> Result<Value> {
        match self.turn.comms.gate.call(self.caller, tool, args).await {
            Ok(Called::Read(result)) => Ok(result),
            Ok(Called::Write(_)) => Err(Error::invalid(format!("{tool} is a write"))),
            Err(refusal) => Err(Error::invalid(refusal)),
        }
    }
}

async fn help(context: &Context<'_>) -> Result<Response> {
    let prefix = context.turn.prefix();
    let is_admin = context.member().role == Role::Admin;
    let theirs = COMMANDS
        .iter()
        .filter(|command| is_admin || !command.access.is_for_admins());
    let lines = theirs.map(
        |Command {
             menu: MenuEntry { name, usage, about },
             ..
         }| {
            format!(
                "\n{}: {about}",
                format!("{prefix}{name} {usage}").trim_end()
            )
        },
    );
    let introduction = "Ask me in your own words. I look things up at once, and change nothing \
                        without your YES. Say stop to cancel what I am doing.";
    Ok(Response::Say(format!(
        "{introduction}\n{}",
        lines.collect::<String>()
    )))
}
