//! `/invite`, by mention or by name. A code is never said in a group.

use assent_adapter::{AccountInfo, Mention};
use assent_base::{error::Result, text::one_line};
use assent_core::{
    catalogue::Phrase,
    say, spell,
    tenancy::{Member, Role, identity, invitations, orgs},
};
use assent_gate::pack::CommandResponse;
use assent_store::Tx;
use futures::future::join_all;

use super::{
    admin::sender,
    context::BuiltInContext,
    mentions::{name_and_role, words_besides},
};
use crate::{
    admin::{
        self, Outcome,
        invitations::{Invitation, not_reached},
        names::{TakenNames, own_name},
    },
    comms::newcomers,
};

const MAX_MENTIONS: usize = 100;

pub async fn invite(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    // In a direct chat, a lone `@bo` that stands for no account is a name.
    let is_name = match context.mentions {
        [] => true,
        [only] => only.id.is_none() && context.turn.conversation.direct,
        _ => false,
    };
    if is_name {
        by_name(context).await
    } else {
        by_mention(context).await
    }
}

/// The code goes to the admin, to hand over.
async fn by_name(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let (name, role) = name_and_role(context.rest);
    if name.is_empty() {
        return Err(context.wrong_usage());
    }
    if !context.turn.conversation.direct {
        return Err(context.refuse(say::people::invite_by_mention_here()));
    }
    let mut tx = context.store.begin().await?;
    match admin::codes::invite_in(&sender(context), &mut tx, name, role).await? {
        Outcome::Made(issued) => {
            let bot = &context.turn.bot;
            let code = issued.code.to_string();
            let prefix = context.locale.command_prefix;
            let instructions = context.text(issued.instructions());
            let mut text = format!("{instructions}\n\n{prefix}connect {code}");
            if let Some(link) = bot.platform.connect_link(&bot.bot.profile.0, &code) {
                text.push_str(&format!("\n{link}"));
            }
            Ok(CommandResponse::Commit(tx, text))
        }
        Outcome::Waiting(action) => {
            Ok(context.commit(tx, say::commands::invitation_needs_second(&action.id)))
        }
    }
}

/// What follows the mentions: `[as NAME] [ROLE]`.
#[derive(Clone, Copy, Default)]
struct Terms<'a> {
    name: Option<&'a str>,
    role: Option<Role>,
}

impl<'a> Terms<'a> {
    fn parse(words: &'a str) -> Option<Self> {
        let named = words
            .split_once(' ')
            .filter(|(first, _)| first.eq_ignore_ascii_case("as"));
        let rest = named.map_or(words, |(_, rest)| rest);
        if rest.is_empty() {
            return Some(Self::default());
        }
        if let Ok(role) = rest.parse() {
            return Some(Self {
                name: None,
                role: Some(role),
            });
        }
        let (name, role) = name_and_role(named?.1);
        Some(Self {
            name: Some(name),
            role,
        })
    }
}

async fn by_mention(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    if context.mentions.len() > MAX_MENTIONS {
        return Err(context.refuse(say::people::too_many_mentions(MAX_MENTIONS)));
    }
    let mut people: Vec<&Mention> = Vec::new();
    for mention in context.mentions {
        if mention.id.is_none() || people.iter().all(|other| other.id != mention.id) {
            people.push(mention);
        }
    }
    let words = words_besides(context.rest, context.mentions);
    let terms = words.as_deref().and_then(Terms::parse);
    let Some(terms) = terms.filter(|terms| terms.name.is_none() || people.len() == 1) else {
        return Err(context.wrong_usage());
    };
    let look_ups: Vec<_> = people.iter().map(|it| look_up(context, it)).collect();
    let infos = join_all(look_ups).await;

    let org = context.member().org.id;
    let mut tx = context.store.begin().await?;
    orgs::lock(&mut tx, org).await?;
    let mut taken = TakenNames::read(&mut tx, org).await?;
    let mut lines = Vec::new();
    let mut wanted = Vec::new();
    let mut unreachable = Vec::new();
    for (mention, info) in people.into_iter().zip(infos) {
        match plan(context, &mut tx, &taken, mention, info.name, terms).await? {
            Plan::Invite(invitation) => {
                taken.insert(&invitation.name);
                wanted.push(invitation);
                unreachable.push(info.is_unreachable);
            }
            Plan::Skip(why) => lines.push(why),
        }
    }
    if !wanted.is_empty() {
        lines.extend(send(context, &mut tx, wanted, unreachable).await?);
    }
    let lines: Vec<_> = lines.into_iter().map(|line| context.text(line)).collect();
    Ok(CommandResponse::Commit(tx, lines.join("\n")))
}

/// Returns the lines of the answer. `unreachable` has a flag for each invitation.
async fn send(
    context: &BuiltInContext<'_>,
    tx: &mut Tx,
    wanted: Vec<Invitation>,
    unreachable: Vec<bool>,
) -> Result<Vec<Phrase>> {
    let names: Vec<_> = wanted.iter().map(|it| it.name.clone()).collect();
    let here = context.turn.conversation;
    let line = |(member, is_unreachable): (Member, bool)| match is_unreachable {
        true => not_reached(&member.name),
        false => say::people::invited(&member.name, &member.role),
    };
    let outcome = admin::invitations::invite_in(&sender(context), tx, wanted, here).await?;
    Ok(match outcome {
        Outcome::Made(members) => members.into_iter().zip(unreachable).map(line).collect(),
        Outcome::Waiting(action) => {
            let names = context.locale.language.show(spell::list(&names));
            vec![say::people::invitation_waits(&names, &action.id)]
        }
    })
}

async fn look_up(context: &BuiltInContext<'_>, mention: &Mention) -> AccountInfo {
    match &mention.id {
        Some(id) => newcomers::account_info(context.turn, id).await,
        None => AccountInfo::default(),
    }
}

/// What to do about one mention.
enum Plan {
    Invite(Invitation),
    /// These words say why not.
    Skip(Phrase),
}

async fn plan(
    context: &BuiltInContext<'_>,
    tx: &mut Tx,
    taken: &TakenNames,
    mention: &Mention,
    looked_up_name: Option<String>,
    terms: Terms<'_>,
) -> Result<Plan> {
    let Some(id) = &mention.id else {
        return Ok(Plan::Skip(say::people::account_not_told(&one_line(
            &mention.text,
        ))));
    };
    let org = context.member().org.id;
    let to = newcomers::new_account(context.turn, id, mention.name.clone().or(looked_up_name));
    let own_name = own_name(&to);
    if let Some(member) = identity::identify(tx, &to.account, None).await?.in_org(org) {
        return Ok(Plan::Skip(say::people::already_a_member(
            &own_name,
            &member.name,
        )));
    }
    let invited_as = invitations::open_for(tx, &to.account).await?;
    let earlier = invited_as.into_iter().find(|member| member.org.id == org);
    let name = match (terms.name, earlier) {
        (Some(name), _) => name.to_owned(),
        (None, Some(member)) => member.name,
        // Only the admin can say whether this is that member, or somebody else.
        (None, None) if taken.contains(&own_name) => {
            return Ok(Plan::Skip(say::people::name_is_in_use(id, &own_name)));
        }
        (None, None) => own_name,
    };
    Ok(Plan::Invite(Invitation {
        to,
        name,
        role: terms.role,
    }))
}
