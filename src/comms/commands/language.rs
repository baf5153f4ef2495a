//! `/language`: the language of what is said to one person.

use std::collections::BTreeSet;

use assent_base::{
    error::Result,
    language::Language,
    text::{clip, one_line},
};
use assent_core::{say, spell, tenancy::orgs};
use assent_gate::pack::CommandResponse;

use super::{admin::sender, context::BuiltInContext};
use crate::admin;

const SHOWN_CHARS: usize = 40;

pub async fn language(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let member = context.member();
    let choice = |it: Language| format!("{it} ({})", it.name());
    let choices: Vec<_> = Language::all().map(choice).collect();
    let choices = spell::list(&choices);
    let chosen = match context.rest {
        "" => return Ok(context.say(say::commands::language(&member.language().name(), choices))),
        typed if typed.eq_ignore_ascii_case("org") => None,
        typed => match typed.parse::<Language>() {
            Ok(language) => Some(language),
            Err(_) => {
                let typed = one_line(&clip(typed, SHOWN_CHARS));
                return Err(context.refuse(say::commands::no_such_language(&typed, choices)));
            }
        },
    };
    let language = chosen.unwrap_or(member.org.language);
    let turn = context.turn;
    let mut tx = context.store.begin().await?;
    for org in BTreeSet::from_iter(turn.waiting.orgs().chain([member.org.id])) {
        orgs::lock(&mut tx, org).await?;
    }
    admin::members::set_own_language_in(&sender(context), &mut tx, chosen).await?;
    let gate = &turn.services.gate;
    gate.set_language(&mut tx, &turn.waiting, member.org.id, language)
        .await?;
    let answer = say::commands::language_set(&language.name());
    Ok(CommandResponse::Commit(tx, turn.text_in(language, answer)))
}
