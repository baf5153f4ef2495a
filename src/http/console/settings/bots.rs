//! The bots that serve the org, and their health.

use assent_adapter::Health;
use assent_base::egress;
use assent_core::{
    delivery::{
        bots,
        bots::{Bot, NewBot},
        enrol,
    },
    tenancy::links,
};
use assent_gate::{ToolError, ToolResult, seconders};

use super::{chosen, kinds, name_field, next, page, refusal};
use crate::{
    http::console::{
        form::{Field, capital},
        parts::*,
        visit::{Shown, Visit},
    },
    removal,
    removal::Thing,
};

const HERE: &str = "/settings/bots";

const ADDRESS: &str = "api_url";
/// Those that a bot works without, on the platforms that have them.
const SELDOM: [&str; 5] = [
    "transport",
    "webhook_secret",
    "signing_secret",
    "recovery_key",
    "sends_per_second",
];

pub async fn serving(visit: &Visit) -> ToolResult<Vec<Bot>> {
    let mut bots = bots::all(&mut visit.store()).await?;
    // The terminal's has no platform here.
    let is_hosted = |bot: &Bot| {
        visit
            .console
            .platforms
            .iter()
            .any(|platform| platform.name() == bot.platform)
    };
    bots.retain(|bot| bot.serves(visit.org().id) && is_hosted(bot));
    Ok(bots)
}

/// A bot that serves every org is the operator's.
fn may_change(visit: &Visit, bot: &Bot) -> bool {
    visit.is_operator() || bot.org_id == Some(visit.org().id)
}

pub fn platform_title(name: &str) -> String {
    if name == "line" {
        name.to_uppercase()
    } else {
        capital(name)
    }
}

fn health(bot: &Bot) -> Html {
    let (tone, state, cause) = match bot.health() {
        Health::Connected => (Tone::Good, "Connected", None),
        Health::Connecting => (Tone::Info, "Connecting", None),
        Health::Stopped => (Tone::Plain, "Stopped", None),
        Health::Reconnecting(cause) => (Tone::Warn, "Reconnecting", Some(cause)),
        Health::QuotaSpent(cause) => (Tone::Warn, "Quota spent", Some(cause)),
        Health::BadCredentials(cause) => (Tone::Bad, "Bad credentials", Some(cause)),
    };
    titled(badge(tone, state), cause)
}

pub async fn list(visit: &Visit) -> Shown {
    let bots = serving(visit).await?;
    let removals = &visit.console.removals;
    let work = if visit.is_operator() {
        removals.all_work().await?
    } else {
        removals.work_of(visit.org().id).await?
    };
    let rows = bots.iter().map(|bot| {
        let renew = address(
            "/settings/bots/new",
            &[("kind", &bot.platform), ("name", &bot.name)],
        );
        let remove = visit.form(format!("{HERE}/{}/remove", bot.name));
        let remove = remove.confirm_removal(
            format!("{} stops, and every account on it is unlinked.", bot.name),
            &work.waiting_on(Thing::Bot(bot.id)),
        );
        cells![
            titled(
                &bot.name,
                format!(
                    "{} on {}",
                    bot.profile.0.handle,
                    platform_title(&bot.platform)
                )
            ),
            if bot.org_id.is_some() {
                visit.org().name.as_str()
            } else {
                "Every org"
            },
            health(bot),
            may_change(visit, bot).then(|| html![button_to(&renew, "Replace credentials"), remove]),
        ]
    });
    let nothing = empty(
        "No bots yet",
        "Add one for the chat app that your team uses.",
    );
    let page = page(
        "Bots",
        "Bots",
        "The accounts through which people talk to assent.",
    );
    let page = page.buttons(link_as("button primary", "/settings/bots/new", "Add a bot"));
    visit.show(
        page,
        card(table(&["Bot", "Serves", "Health", ""], rows, nothing)),
    )
}

pub async fn new(visit: &Visit) -> Shown {
    let page = page(
        "Bots",
        "Add a bot",
        "Its credentials are checked with the platform, and stored sealed.",
    );
    visit.show(page, card(adder(visit, "/settings/bots/new", HERE)?))
}

/// The platforms to choose from, or the form for the one that the query names.
pub fn adder(visit: &Visit, here: &str, next: &str) -> ToolResult<Html> {
    let platforms = &visit.console.platforms;
    let Some(kind) = visit.input.get("kind") else {
        return Ok(kinds(
            here,
            platforms
                .iter()
                .map(|platform| (platform.name(), platform_title(platform.name()), "")),
        ));
    };
    let platform = enrol::platform(platforms, kind)?;
    let settings = platform.settings().iter().chain([&bots::PACE]);
    // An address is a main setting where it is the first one: a homeserver, and not a proxy.
    let (seldom, main): (Vec<_>, Vec<_>) = settings
        .enumerate()
        .partition(|(place, it)| SELDOM.contains(&it.key) || (it.key == ADDRESS && *place > 0));
    let [seldom, main] = [seldom, main].map(|settings| {
        settings
            .into_iter()
            .map(|(_, setting)| Field::setting(setting))
    });
    let shared = visit
        .is_operator()
        .then(|| Field::checkbox("shared", "Let it serve every org", false));
    let form = visit
        .form(HERE)
        .hidden("kind", platform.name())
        .hidden("next", next);
    let form = form
        .about(chosen(here, &platform_title(platform.name()), ""))
        .fields(main)
        .more(seldom);
    Ok(form
        .more([name_field(
            visit,
            "Left empty, it is named after its platform.",
        )])
        .more(shared)
        .inline("Check and add"))
}

/// Whoever sets a bot's address or webhook secret can speak as each account on it, and so as their
/// own second person.
async fn require_no_second_person_on(visit: &Visit, bot: &Bot) -> ToolResult<()> {
    let mut store = visit.store();
    let org = visit.org().id;
    let links = links::list(&mut store, org, None).await?;
    let carries_others = links
        .iter()
        .any(|link| link.bot_id == bot.id && link.member_id != visit.member.id);
    if carries_others && seconders(&mut store, org).await?.is_some() {
        return Err(ToolError::forbidden(format!(
            "policy needs a second person and others speak through {}, so only the operator can \
             change its settings",
            bot.name
        )));
    }
    Ok(())
}

pub async fn add(visit: &Visit) -> Shown {
    let platform = enrol::platform(&visit.console.platforms, visit.input.need("kind")?)?;
    let org = visit.org().id;
    let name = visit
        .input
        .get("name")
        .unwrap_or(platform.name())
        .to_lowercase();
    let mut settings = visit.input.settings();
    let known = bots::all(&mut visit.store())
        .await?
        .into_iter()
        .find(|bot| bot.name == name);
    if known.as_ref().is_some_and(|bot| !may_change(visit, bot)) {
        return Err(ToolError::invalid(format!(
            "another bot is named {name}; choose a name under More options"
        )));
    }
    if let Some(bot) = known.as_ref().filter(|_| !visit.is_operator()) {
        require_no_second_person_on(visit, bot).await?;
    }
    let before = known
        .as_ref()
        .filter(|bot| bot.platform == platform.name())
        .map(|bot| bot.settings(visit.store()));
    let before = before.transpose()?.unwrap_or_default();
    settings.inherit(&before, platform.settings().iter().chain([&bots::PACE]));
    match settings.url(ADDRESS).map_err(refusal)? {
        Some(_) if settings.get(ADDRESS) == before.get(ADDRESS) => {
            settings.network = before.network
        }
        Some(url) if !visit.is_operator() => {
            egress::check_public(&url).map_err(ToolError::invalid)?;
            settings.network = egress::PUBLIC_ONLY;
        }
        _ => {}
    }
    let profile = enrol::check(visit.store(), platform, &mut settings)
        .await
        .map_err(refusal)?;

    let is_shared = visit.is_operator() && visit.input.has("shared");
    let only = known.map_or((!is_shared).then_some(org), |bot| bot.org_id);
    let new = NewBot {
        name: &name,
        platform: platform.name(),
        org: only,
        profile: &profile,
        settings: &settings,
    };
    let steps = enrol::next_steps(platform, &new, visit.console.config.public_url.as_ref());
    enrol::add(visit.store(), visit.actor(), new).await?;
    visit.done(
        next(visit, HERE),
        format!("Added {}.\n{}", profile.handle, steps.join("\n")).trim_end(),
    )
}

pub async fn remove(visit: &Visit) -> Shown {
    let bot = serving(visit)
        .await?
        .into_iter()
        .find(|bot| bot.name == visit.id && may_change(visit, bot));
    let bot = bot.ok_or_else(|| ToolError::not_found("this org has no such bot of its own"))?;
    let ended = visit.console.removals.bot(visit.actor(), &bot).await?;
    visit.done(HERE, removal::report(&bot.name, &ended))
}
