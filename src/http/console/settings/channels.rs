//! The accounts that the org publishes to.

use assent_gate::{ToolResult, pack::Removable};
use assent_social::{
    channels,
    channels::{Channel, ChannelProblem},
    networks, when,
};

use super::{chosen_kind, credentials::Stored, kind_choices, name_field, page};
use crate::{
    admin::{self, channels::ChannelRequest},
    http::console::{
        form::Field,
        parts::*,
        request::{PageRequest, PageResult},
    },
    removal,
};

const HERE: &str = "/settings/channels";
const NEW: &str = "/settings/channels/new";

fn times(channel: &Channel) -> String {
    let times = channel.posting_times.0.iter();
    let times: Vec<_> = times
        .map(|time| time.strftime("%H:%M").to_string())
        .collect();
    times.join(", ")
}

fn edited_state(channel: &Channel) -> (String, bool) {
    (times(channel), channel.disabled)
}

pub async fn list(request: &PageRequest) -> PageResult {
    let channels = channels::all(&mut request.store(), request.org().id).await?;
    let work = request.waiting_work().await?;
    let rows = channels.iter().map(|channel| {
        let form = |verb| request.form(format!("{HERE}/{}/{verb}", channel.id));
        let edit = form("edit").showing(&edited_state(channel)).fields([
            Field::text("times", "Posting times")
                .value(times(channel))
                .required()
                .hint("In the org's time zone, with commas between."),
            Field::checkbox("enabled", "Publish to it", !channel.disabled),
        ]);
        let has_credentials = channel
            .network()
            .is_ok_and(|network| network.info().credentials.iter().any(|it| it.secret));
        let renew = address(NEW, &[("kind", &channel.kind), ("name", &channel.name)]);
        let gone = format!(
            "{} is forgotten, with its posts. What it published stays on its network.",
            channel.name
        );
        let problem = channel.problem();
        let state = match problem {
            None => badge(Tone::Good, "On"),
            Some(off @ ChannelProblem::Disabled) => badge(Tone::Plain, off.label()),
            Some(problem) => badge(Tone::Bad, problem.label()),
        };
        let mend = match problem {
            Some(ChannelProblem::BotRemoved) => button_to(&renew, "Choose a bot"),
            Some(ChannelProblem::BotRefused) => button_to("/settings/bots", "Open Bots"),
            _ => NOTHING,
        };
        let handle = request
            .console
            .social
            .describe(channel)
            .handle
            .unwrap_or_default();
        let handle = if channel.handle.is_none() && !handle.is_empty() {
            link(&handle, "Open the feed")
        } else {
            handle.into()
        };
        let buttons = html![
            edit.dialog("Edit", "Save"),
            mend,
            has_credentials.then(|| button_to(&renew, "Replace credentials")),
            form("remove").confirm_removal(
                gone,
                &work.waiting_on(Removable::OfPack(channel.id.to_string()))
            ),
        ];
        cells![
            titled(&channel.name, handle),
            times(channel),
            state,
            buttons
        ]
    });
    let nothing = empty(
        "No channels yet",
        "Add one. A feed needs no account anywhere.",
    );
    let page = page("Channels", "Channels", "Where posts are published.").buttons(link_as(
        "button primary",
        NEW,
        "Add a channel",
    ));
    request.show(
        page,
        card(table(
            &["Channel", "Posting times", "State", ""],
            rows,
            nothing,
        )),
    )
}

fn channel_in_form(request: &PageRequest) -> ToolResult<ChannelRequest<'_>> {
    let input = &request.input;
    Ok(ChannelRequest {
        network: networks::named(input.need("kind")?)?,
        name: input.get("name"),
        credentials: input.settings(),
    })
}

/// The channel that the request names, if it has settings to replace.
async fn existing(request: &PageRequest) -> ToolResult<Option<(Channel, Stored)>> {
    let wanted = channel_in_form(request)?;
    let known = wanted.network.info().credentials;
    let found = wanted.existing(&request.admin()).await?;
    let Some(channel) = found.filter(|_| !known.is_empty()) else {
        return Ok(None);
    };
    let stored = Stored::new(&channel.name, &channel.credentials(request.store())?, known);
    Ok(Some((channel, stored)))
}

pub async fn new(request: &PageRequest) -> PageResult {
    if request.input.has("name")
        && let Some((channel, stored)) = existing(request).await?
    {
        let about = "They must be the same account's. It keeps its posts.";
        return stored.show(request, "Channels", (HERE, &channel.kind), about);
    }
    let inside = match request.input.get("kind").map(networks::named).transpose()? {
        None => kind_choices(
            NEW,
            networks::ALL
                .iter()
                .map(|network| (network.info().kind, network.info().label.to_owned(), "")),
        ),
        Some(network) => {
            let about = network.info();
            let form = request
                .form(HERE)
                .hidden("kind", about.kind)
                .about(chosen_kind(NEW, about.label, about.rules));
            let name = name_field("What people call it in chat. Left empty, it is its network's.");
            form.fields(about.credentials.iter().map(Field::setting))
                .fields([name])
                .inline("Check and add")
        }
    };
    request.show(
        page(
            "Channels",
            "Add a channel",
            "Its credentials are checked with the network, and stored sealed.",
        ),
        card(inside),
    )
}

pub async fn add(request: &PageRequest) -> PageResult {
    let mut wanted = channel_in_form(request)?;
    let mut done = "Added";
    if let Some((channel, stored)) = existing(request).await? {
        let question = format!(
            "A channel named {} exists. This would replace its credentials. For another account, \
             give another name.",
            channel.name
        );
        if let Some(objection) = stored.objection(request, &question) {
            return objection;
        }
        wanted.credentials = stored.changes(request);
        done = "Replaced the credentials of";
    }
    let channel = admin::channels::add(&request.admin(), &request.console.social, wanted).await?;
    request.redirect(HERE, format!("{done} {}.", channel.title()))
}

async fn find(request: &PageRequest) -> ToolResult<Channel> {
    Ok(channels::find(&mut request.store(), request.org().id, &request.id).await?)
}

pub async fn edit(request: &PageRequest) -> PageResult {
    let channel = find(request).await?;
    request.require_unchanged(&edited_state(&channel))?;
    let disabled = !request.input.has("enabled");
    let times = request
        .input
        .need("times")?
        .split(',')
        .map(when::time_of_day)
        .collect::<Result<Vec<_>, _>>()?;
    if times != channel.posting_times.0 {
        admin::channels::set_times(&request.admin(), &channel, &times).await?;
    }
    if disabled != channel.disabled {
        admin::channels::set_disabled(&request.admin(), &channel, disabled).await?;
    }
    request.redirect(HERE, format!("Saved {}.", channel.name))
}

pub async fn remove(request: &PageRequest) -> PageResult {
    let channel = find(request).await?;
    let removals = &request.console.removals;
    let ended = admin::channels::remove(&request.admin(), removals, &channel, true).await?;
    request.redirect(HERE, removal::report(&channel.name, &ended))
}
