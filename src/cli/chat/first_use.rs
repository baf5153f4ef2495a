//! What `assent chat` needs on first use: an org with a feed, a member, and the terminal linked to
//! them.

use anyhow::Result;
use assent_adapter::{AccountId, Settings};
use assent_base::{config::Config, error::Error};
use assent_core::{
    delivery::{bots, bots::NewBot},
    tenancy::{Account, BotId, Member, Role, clean_name, identity, members, orgs},
};
use assent_store::{Store, Tx};
use jiff::tz::TimeZone;

use super::{
    Options,
    terminal::{NAME, Terminal},
};
use crate::admin::{self, Admin, accounts::NewAccount};

const LOCAL_ORG: &str = "local";
const HAS_FEED: bool = cfg!(feature = "social");
const WITH_FEED: &str = if HAS_FEED {
    ", with a feed to post to,"
} else {
    ""
};
const FIRST_STEPS: &str = if HAS_FEED {
    "/post now Hello, or /help"
} else {
    "/help"
};

/// Returns the terminal's account, and the words to greet it with.
pub async fn ensure(
    config: &Config,
    mut store: &Store,
    options: &Options,
) -> Result<(Account, String)> {
    let user = ["USER", "USERNAME"]
        .iter()
        .find_map(|variable| clean_name(&std::env::var(variable).ok()?).ok());
    let user = user.unwrap_or_else(|| "me".to_owned());
    let mut greeting = String::new();
    if orgs::all(&mut store).await?.is_empty() {
        create_local_org(store).await?;
        greeting = format!(
            "Set up the org {LOCAL_ORG}{WITH_FEED} in {}.\n",
            config.data_dir.display()
        );
    }

    let account = Account {
        bot: terminal_bot(store).await?,
        id: AccountId::new(&user),
    };
    let identity = identity::identify(&mut store, &account, None).await?;
    let org = match (identity.speaker(), &options.org.org) {
        (Some(last), None) => last.org.clone(),
        _ => options.org.resolve(store).await?,
    };
    let admin = Admin::operator(store, &org);
    let mut tx = store.begin().await?;
    let member = match (&options.member, identity.in_org(org.id)) {
        (Some(name), _) => members::named(&mut tx, &org, name).await?,
        (None, Some(linked)) => linked.clone(),
        (None, None) => find_or_add(&admin, &mut tx, &user).await?,
    };
    identity::choose(&mut tx, &account, None, org.id).await?;
    if identity
        .in_org(org.id)
        .is_none_or(|linked| linked.id != member.id)
    {
        let new = NewAccount {
            account: account.clone(),
            name: None,
            bot_name: NAME.into(),
            platform: NAME.into(),
        };
        admin::links::add_in(&admin, &mut tx, &member, &new).await?;
    }
    tx.commit().await?;
    greeting.push_str(&format!(
        "You are {} in {}. Try {FIRST_STEPS}. Ctrl-D leaves.",
        member.name, org.name
    ));
    Ok((account, greeting))
}

pub async fn create_local_org(store: &Store) -> Result<()> {
    let zone = Some(TimeZone::system())
        .filter(|zone| zone.iana_name().is_some())
        .unwrap_or(TimeZone::UTC);
    let mut tx = store.begin().await?;
    #[cfg_attr(not(feature = "social"), expect(unused_variables))]
    let org = admin::orgs::create_in(&mut tx, LOCAL_ORG, zone).await?;
    #[cfg(feature = "social")]
    assent_social::feed::ensure(&mut tx, org.id).await?;
    Ok(tx.commit().await?)
}

async fn terminal_bot(mut store: &Store) -> Result<BotId> {
    if let Some(bot) = bots::all(&mut store)
        .await?
        .iter()
        .find(|bot| bot.platform == NAME)
    {
        return Ok(bot.id);
    }
    let profile = &Terminal::profile();
    let settings = &Settings::default();
    let mut tx = store.begin().await?;
    let bot = bots::save(
        &mut tx,
        NewBot {
            name: NAME,
            platform: NAME,
            org: None,
            profile,
            settings,
        },
    )
    .await?;
    tx.commit().await?;
    Ok(bot)
}

/// Whoever can run this holds the data folder and its key, so they are an admin in all but name
/// already.
async fn find_or_add(admin: &Admin<'_>, tx: &mut Tx, name: &str) -> Result<Member> {
    match members::named(tx, admin.org(), name).await {
        Err(Error::NotFound(_)) => {
            let added = admin::members::add_in(admin, tx, name, Role::Admin).await?;
            Ok(added.into_made()?)
        }
        found => Ok(found?),
    }
}
