//! The bots that serve the org, and their health.

use assent_adapter::Health;
use assent_base::egress;
use assent_core::{
    delivery::{
        bot_setup, bots,
        bots::{Bot, NewBot},
    },
    tenancy::links,
};
use assent_gate::{ToolError, ToolResult, pack::Removable, seconders};

use super::{chosen, kinds, name_field, next, page, refusal};
use crate::{
    http::console::{
        form::{Field, capital},
        parts::*,
        request::{PageRequest, PageResult},
    },
    removal,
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

pub async fn serving(request: &PageRequest) -> ToolResult<Vec<Bot>> {
    let mut bots = bots::all(&mut request.store()).await?;
    // The terminal's has no platform here.
    let is_hosted = |bot: &Bot| {
        request
            .console
            .platforms
            .iter()
            .any(|platform| platform.name() == bot.platform)
    };
    bots.retain(|bot| bot.serves(request.org().id) && is_hosted(bot));
    Ok(bots)
}

/// A bot that serves every org is the operator's.
fn may_change(request: &PageRequest, bot: &Bot) -> bool {
    request.is_operator() || bot.org_id == Some(request.org().id)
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

pub async fn list(request: &PageRequest) -> PageResult {
    let bots = serving(request).await?;
    let removals = &request.console.removals;
    let work = if request.is_operator() {
        removals.all_work().await?
    } else {
        removals.work_of(request.org().id).await?
    };
    let rows = bots.iter().map(|bot| {
        let renew = address(
            "/settings/bots/new",
            &[("kind", &bot.platform), ("name", &bot.name)],
        );
        let remove = request.form(format!("{HERE}/{}/remove", bot.name));
        let remove = remove.confirm_removal(
            format!("{} stops, and every account on it is unlinked.", bot.name),
            &work.waiting_on(Removable::Bot(bot.id)),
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
                request.org().name.as_str()
            } else {
                "Every org"
            },
            health(bot),
            may_change(request, bot)
                .then(|| html![button_to(&renew, "Replace credentials"), remove]),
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
    request.show(
        page,
        card(table(&["Bot", "Serves", "Health", ""], rows, nothing)),
    )
}

pub async fn new(request: &PageRequest) -> PageResult {
    let page = page(
        "Bots",
        "Add a bot",
        "Its credentials are checked with the platform, and stored sealed.",
    );
    request.show(page, card(add_form(request, "/settings/bots/new", HERE)?))
}

/// The platforms to choose from, or the form for the one that the query names.
pub fn add_form(request: &PageRequest, here: &str, next: &str) -> ToolResult<Html> {
    let platforms = &request.console.platforms;
    let Some(kind) = request.input.get("kind") else {
        return Ok(kinds(
            here,
            platforms
                .iter()
                .map(|platform| (platform.name(), platform_title(platform.name()), "")),
        ));
    };
    let platform = bot_setup::platform(platforms, kind)?;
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
    let shared = request
        .is_operator()
        .then(|| Field::checkbox("shared", "Let it serve every org", false));
    let form = request
        .form(HERE)
        .hidden("kind", platform.name())
        .hidden("next", next);
    let form = form
        .about(chosen(here, &platform_title(platform.name()), ""))
        .fields(main)
        .more(seldom);
    Ok(form
        .more([name_field(
            request,
            "Left empty, it is named after its platform.",
        )])
        .more(shared)
        .inline("Check and add"))
}

/// Whoever sets a bot's address or webhook secret can speak as each account on it, and so as their
/// own second person.
async fn require_no_second_person_on(request: &PageRequest, bot: &Bot) -> ToolResult<()> {
    let mut store = request.store();
    let org = request.org().id;
    let links = links::list(&mut store, org, None).await?;
    let carries_others = links
        .iter()
        .any(|link| link.bot_id == bot.id && link.member_id != request.member.id);
    if carries_others && seconders(&mut store, org).await?.is_some() {
        return Err(ToolError::forbidden(format!(
            "policy needs a second person and others speak through {}, so only the operator can \
             change its settings",
            bot.name
        )));
    }
    Ok(())
}

pub async fn add(request: &PageRequest) -> PageResult {
    let platform = bot_setup::platform(&request.console.platforms, request.input.need("kind")?)?;
    let org = request.org().id;
    let name = request
        .input
        .get("name")
        .unwrap_or(platform.name())
        .to_lowercase();
    let mut settings = request.input.settings();
    let known = bots::all(&mut request.store())
        .await?
        .into_iter()
        .find(|bot| bot.name == name);
    if known.as_ref().is_some_and(|bot| !may_change(request, bot)) {
        return Err(ToolError::invalid(format!(
            "another bot is named {name}; choose a name under More options"
        )));
    }
    if let Some(bot) = known.as_ref().filter(|_| !request.is_operator()) {
        require_no_second_person_on(request, bot).await?;
    }
    let before = known
        .as_ref()
        .filter(|bot| bot.platform == platform.name())
        .map(|bot| bot.settings(request.store()));
    let before = before.transpose()?.unwrap_or_default();
    settings.inherit(&before, platform.settings().iter().chain([&bots::PACE]));
    match settings.url(ADDRESS).map_err(refusal)? {
        Some(_) if settings.get(ADDRESS) == before.get(ADDRESS) => {
            settings.network = before.network
        }
        Some(url) if !request.is_operator() => {
            egress::check_public(&url).map_err(ToolError::invalid)?;
            settings.network = egress::PUBLIC_ONLY;
        }
        _ => {}
    }
    let profile = bot_setup::check(request.store(), platform, &mut settings)
        .await
        .map_err(refusal)?;

    let is_shared = request.is_operator() && request.input.has("shared");
    let only = known.map_or((!is_shared).then_some(org), |bot| bot.org_id);
    let new = NewBot {
        name: &name,
        platform: platform.name(),
        org: only,
        profile: &profile,
        settings: &settings,
    };
    let steps = bot_setup::next_steps(platform, &new, request.console.config.public_url.as_ref());
    bot_setup::add(request.store(), request.actor(), new).await?;
    request.redirect(
        next(request, HERE),
        format!("Added {}.\n{}", profile.handle, steps.join("\n")).trim_end(),
    )
}

pub async fn remove(request: &PageRequest) -> PageResult {
    let bot = serving(request)
        .await?
        .into_iter()
        .find(|bot| bot.name == request.id && may_change(request, bot));
    let bot = bot.ok_or_else(|| ToolError::not_found("this org has no such bot of its own"))?;
    let ended = request.console.removals.bot(request.actor(), &bot).await?;
    request.redirect(HERE, removal::report(&bot.name, &ended))
}
