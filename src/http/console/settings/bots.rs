//! The bots that serve the org, and their health.

use assent_adapter::Health;
use assent_core::{
    delivery::{bot_setup, bots, bots::Bot},
    tenancy::{join_rules, links, orgs},
};
use assent_gate::{ToolResult, pack::Removable};

use super::{chosen_kind, credentials::Stored, kind_choices, name_field, next_page, page};
use crate::{
    admin::{
        self,
        bots::{ADDRESS_KEY, BotRequest},
    },
    http::{
        advice,
        console::{
            form::{Field, capital},
            parts::*,
            request::{PageRequest, PageResult},
        },
    },
    removal,
};

const HERE: &str = "/settings/bots";

/// Those that a bot works without, on the platforms that have them.
const RARE_SETTINGS: [&str; 6] = [
    "transport",
    "threads",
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
    titled(
        badge(tone, state),
        cause.map(|cause| advice::for_page(&cause)),
    )
}

/// Who joins through the bot by writing to it. Only the operator is told of another org's rule.
async fn join_rule(request: &PageRequest, bot: &Bot) -> ToolResult<Option<String>> {
    let mut store = request.store();
    let rule = join_rules::of_bot(&mut store, bot.id).await?;
    let Some(rule) = rule.filter(|rule| bot.serves(rule.org_id)) else {
        return Ok(None);
    };
    if rule.org_id != request.org().id && !request.is_operator() {
        return Ok(None);
    }
    let org = orgs::get(&mut store, rule.org_id).await?;
    Ok(Some(format!(
        "A full member of {} who writes to it joins {} as {}",
        rule.workspace, org.name, rule.role
    )))
}

pub async fn list(request: &PageRequest) -> PageResult {
    let bots = serving(request).await?;
    let admin = request.admin();
    let removals = &request.console.removals;
    let work = if request.is_operator() {
        removals.all_work().await?
    } else {
        request.waiting_work().await?
    };
    let mut store = request.store();
    let own_links = links::list(&mut store, request.org().id, Some(request.member.id)).await?;
    let mut join_rules = Vec::new();
    for bot in &bots {
        join_rules.push(join_rule(request, bot).await?);
    }
    let rows = bots.iter().zip(join_rules).map(|(bot, join_rule)| {
        let renew = address(
            "/settings/bots/new",
            &[("kind", &bot.platform), ("name", &bot.name)],
        );
        let mut consequence = format!("{} stops, and every account on it is unlinked.", bot.name);
        if !own_links.is_empty() && own_links.iter().all(|link| link.bot_id == bot.id) {
            consequence += " You have none elsewhere, so you may need whoever runs this gateway \
                            to sign you in again.";
        }
        let remove = request.form(format!("{HERE}/{}/remove", bot.name));
        let remove = remove.confirm_removal(consequence, &work.waiting_on(Removable::Bot(bot.id)));
        let served = if bot.org_id.is_some() {
            request.org().name.as_str()
        } else {
            "Every org"
        };
        cells![
            titled(
                &bot.name,
                format!(
                    "{} on {}",
                    bot.profile.0.handle,
                    platform_title(&bot.platform)
                )
            ),
            html![served, join_rule.map(|rule| block("soft", rule))],
            health(bot),
            admin::bots::may_change(&admin, bot)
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

/// The bot that the request names, if this person may give it new credentials.
async fn existing(request: &PageRequest) -> ToolResult<Option<(Bot, Stored)>> {
    let wanted = bot_in_form(request)?;
    let found = wanted.existing(request.store()).await?;
    let is_theirs = |bot: &Bot| {
        bot.platform == wanted.platform.name() && admin::bots::may_change(&request.admin(), bot)
    };
    let Some(bot) = found.filter(is_theirs) else {
        return Ok(None);
    };
    let known = wanted.platform.settings().iter().chain([&bots::PACE]);
    let stored = Stored::new(&bot.name, &bot.settings(request.store())?, known);
    Ok(Some((bot, stored)))
}

fn bot_in_form(request: &PageRequest) -> ToolResult<BotRequest<'_>> {
    let input = &request.input;
    Ok(BotRequest {
        platform: bot_setup::platform(&request.console.platforms, input.need("kind")?)?,
        name: input.get("name"),
        settings: input.settings(),
        public_url: request.console.config.public_url.as_ref(),
    })
}

pub async fn new(request: &PageRequest) -> PageResult {
    if request.input.has("name")
        && let Some((bot, stored)) = existing(request).await?
    {
        let served = admin::bots::served_by(request.store(), &bot).await?;
        let about = format!("It goes on serving {served}, and keeps its accounts.");
        return stored.show(request, "Bots", (HERE, &bot.platform), &about);
    }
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
        return Ok(kind_choices(
            here,
            platforms
                .iter()
                .map(|platform| (platform.name(), platform_title(platform.name()), "")),
        ));
    };
    let platform = bot_setup::platform(platforms, kind)?;
    let settings = platform.settings().iter().chain([&bots::PACE]);
    // An address is a main setting where it is the first one: a homeserver, and not a proxy.
    let (seldom, main): (Vec<_>, Vec<_>) = settings.enumerate().partition(|(place, it)| {
        RARE_SETTINGS.contains(&it.key) || (it.key == ADDRESS_KEY && *place > 0)
    });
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
        .about(chosen_kind(here, &platform_title(platform.name()), ""))
        .fields(main)
        .more(seldom);
    Ok(form
        .more([name_field("Left empty, it is named after its platform.")])
        .more(shared)
        .inline("Check and add"))
}

pub async fn add(request: &PageRequest) -> PageResult {
    let mut wanted = bot_in_form(request)?;
    let mut still_serves = None;
    if let Some((bot, stored)) = existing(request).await? {
        let served = admin::bots::served_by(request.store(), &bot).await?;
        let question = format!(
            "A bot named {} exists, and serves {served}. This would replace its credentials, and \
             would not change whom it serves. For another bot, give a name under More options.",
            bot.name
        );
        if let Some(objection) = stored.objection(request, &question) {
            return objection;
        }
        wanted.settings = stored.changes(request);
        still_serves = Some(served);
    }
    let added = admin::bots::add(&request.admin(), wanted, request.input.has("shared")).await?;
    let done = match still_serves {
        Some(served) => format!(
            "Replaced the credentials of {}, which still serves {served}.",
            added.name
        ),
        None => format!("Added {}.", added.handle),
    };
    let notice = format!("{done}\n{}", added.next_steps.join("\n"));
    request.redirect(next_page(request, HERE), notice.trim_end())
}

pub async fn remove(request: &PageRequest) -> PageResult {
    let bots = serving(request).await?;
    let bot = bots.iter().find(|bot| bot.name == request.id);
    let bot = bot.ok_or_else(admin::bots::not_the_orgs_own)?;
    let ended = admin::bots::remove(&request.admin(), &request.console.removals, bot).await?;
    request.redirect(HERE, removal::report(&bot.name, &ended))
}
