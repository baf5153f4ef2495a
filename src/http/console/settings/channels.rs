//! The accounts that the org publishes to.

use assent_gate::ToolResult;
use assent_social::{channels, channels::Channel, manage, networks, networks::Applicant, when};

use super::{chosen, kinds, name_field, page, refusal};
use crate::{
    http::console::{
        form::Field,
        parts::*,
        visit::{Shown, Visit},
    },
    removal,
    removal::Thing,
};

const HERE: &str = "/settings/channels";
const NEW: &str = "/settings/channels/new";

fn times(channel: &Channel) -> String {
    Vec::from_iter(
        channel
            .posting_times
            .0
            .iter()
            .map(|time| time.strftime("%H:%M").to_string()),
    )
    .join(", ")
}

pub async fn list(visit: &Visit) -> Shown {
    let channels = channels::all(&mut visit.store(), visit.org().id).await?;
    let work = visit.console.removals.work_of(visit.org().id).await?;
    let rows = channels.iter().map(|channel| {
        let form = |verb| visit.form(format!("{HERE}/{}/{verb}", channel.id));
        let edit = form("edit").fields([
            Field::text("times", "Posting times")
                .value(times(channel))
                .required()
                .hint("In the org's time zone, with commas between."),
            Field::checkbox("enabled", "Publish to it", !channel.disabled),
        ]);
        let has_credentials = channel
            .network()
            .is_ok_and(|network| network.about().credentials.iter().any(|it| it.secret));
        let renew = address(NEW, &[("kind", &channel.kind), ("name", &channel.name)]);
        let gone = format!(
            "{} is forgotten, with its posts. What it published stays on its network.",
            channel.name
        );
        let state = match (channel.disabled, channel.refresh_needed) {
            (true, _) => badge(Tone::Plain, "Off"),
            (_, true) => badge(Tone::Bad, "Needs new credentials"),
            _ => badge(Tone::Good, "On"),
        };
        let handle = plain(&visit.console.social.describe(channel)["handle"]);
        let handle = if channel.handle.is_none() && !handle.is_empty() {
            link(&handle, "Open the feed")
        } else {
            handle.into()
        };
        let buttons = html![
            edit.dialog("Edit", "Save"),
            has_credentials.then(|| button_to(&renew, "Replace credentials")),
            form("remove").confirm_removal(gone, &work.waiting_on(Thing::Channel(channel.id))),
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
    visit.show(
        page,
        card(table(
            &["Channel", "Posting times", "State", ""],
            rows,
            nothing,
        )),
    )
}

pub async fn new(visit: &Visit) -> Shown {
    let inside = match visit.input.get("kind").map(networks::named).transpose()? {
        None => kinds(
            NEW,
            networks::ALL
                .iter()
                .map(|network| (network.about().kind, network.about().label.to_owned(), "")),
        ),
        Some(network) => {
            let about = network.about();
            let form = visit.form(HERE).hidden("kind", about.kind).about(chosen(
                NEW,
                about.label,
                about.rules,
            ));
            let name = name_field(
                visit,
                "What people call it in chat. Left empty, it is its network's.",
            );
            form.fields(about.credentials.iter().map(Field::setting))
                .fields([name])
                .inline("Check and add")
        }
    };
    visit.show(
        page(
            "Channels",
            "Add a channel",
            "Its credentials are checked with the network, and stored sealed.",
        ),
        card(inside),
    )
}

pub async fn add(visit: &Visit) -> Shown {
    let network = networks::named(visit.input.need("kind")?)?;
    let mut store = visit.store();
    let org = visit.org().id;
    let kind = network.about().kind;
    let name = visit.input.get("name");
    let is_same = |it: &Channel| {
        it.kind == kind
            && channels::key(&it.name) == channels::key(name.unwrap_or(network.about().label))
    };
    let before = channels::all(&mut store, org)
        .await?
        .into_iter()
        .find(is_same);
    let before = before
        .map(|it| it.credentials(store).map(|before| (before, it.given_by.0)))
        .transpose()?;
    let mut credentials = visit.input.settings();
    let before = before.as_ref().map(|(before, by)| (before, *by));
    let given_by = visit
        .given_by()
        .inherit(&mut credentials, before, network.about().credentials);
    let applicant = Applicant {
        store,
        org,
        credentials: &credentials,
        given_by,
    };
    let account = manage::check(network, applicant).await.map_err(refusal)?;
    let channel = manage::add(
        &visit.console.social,
        visit.actor(),
        network,
        applicant,
        account,
        name,
    )
    .await?;
    visit.done(HERE, format!("Added {}.", channel.title()))
}

async fn find(visit: &Visit) -> ToolResult<Channel> {
    Ok(channels::find(&mut visit.store(), visit.org().id, &visit.id).await?)
}

pub async fn edit(visit: &Visit) -> Shown {
    let channel = find(visit).await?;
    let disabled = !visit.input.has("enabled");
    let times = visit
        .input
        .need("times")?
        .split(',')
        .map(when::time_of_day)
        .collect::<Result<Vec<_>, _>>()?;
    if times != channel.posting_times.0 {
        manage::set_times(visit.store(), visit.actor(), &channel, &times).await?;
    }
    if disabled != channel.disabled {
        manage::set_disabled(visit.store(), visit.actor(), &channel, disabled).await?;
    }
    visit.done(HERE, format!("Saved {}.", channel.name))
}

pub async fn remove(visit: &Visit) -> Shown {
    let channel = find(visit).await?;
    let ended = visit
        .console
        .removals
        .channel(visit.actor(), &channel, true)
        .await?;
    visit.done(HERE, removal::report(&channel.name, &ended))
}
