//! The filters above History and the audit log. They live in the page's address, so the link to
//! older entries, an export and a bookmark all keep them.

use assent_gate::{State, ToolError, history::ActionQuery};

use crate::http::{
    console::{
        form::{Field, Form},
        parts::*,
        request::PageRequest,
    },
    page::sentence,
};

const NAMES: [&str; 7] = [
    "member", "approver", "tool", "kind", "outcome", "since", "until",
];

const OUTCOMES: [(State, &str); 10] = [
    (State::Succeeded, "Done"),
    (State::Failed, "Failed"),
    (State::Unknown, "Outcome unknown"),
    (State::Cancelled, "Cancelled"),
    (State::Expired, "Expired"),
    (State::Superseded, "Replaced"),
    (State::Stale, "Out of date"),
    (State::Running, "Running"),
    (State::Parked, "Needs a YES"),
    (State::Seconding, "Needs a second"),
];

/// Whether any filter is set.
pub fn are_set<M>(request: &PageRequest<M>) -> bool {
    NAMES.iter().any(|name| request.input.has(name))
}

/// `path` with the filters, and with `more` if its value is not empty.
pub fn keeping<M>(request: &PageRequest<M>, path: &str, more: (&str, &str)) -> String {
    let mut pairs = NAMES.map(|name| (name, request.input.text(name))).to_vec();
    pairs.push(more);
    address(path, &pairs)
}

/// The button that leads to the next page, whose entries come before `before`.
pub fn older<M>(request: &PageRequest<M>, before: impl ToString) -> Html {
    let next = keeping(request, "", ("before", &before.to_string()));
    block("row", button_to(&next, "Older"))
}

pub fn action_query(request: &PageRequest) -> ActionQuery {
    let input = &request.input;
    ActionQuery {
        since: input.owned("since"),
        until: input.owned("until"),
        member: input.owned("member"),
        approver: input.owned("approver"),
        tool: input.owned("tool"),
        outcome: input.owned("outcome"),
    }
}

/// A text field that holds its value from the address.
pub fn text<M>(request: &PageRequest<M>, name: &str, label: &str) -> Field {
    Field::text(name, label).value(request.input.text(name))
}

/// A choice among the states for which `is_offered` holds.
pub fn outcome<M>(request: &PageRequest<M>, is_offered: fn(State) -> bool) -> Field {
    let offered = OUTCOMES.into_iter().filter(|(state, _)| is_offered(*state));
    Field::select("outcome", "Outcome", offered)
        .or_none("Any")
        .value(request.input.text("outcome").to_lowercase())
}

/// The form, with the two dates after these fields. `zone` is the name of the org's time zone.
pub fn form<M>(
    request: &PageRequest<M>,
    path: &str,
    zone: Option<&str>,
    fields: impl IntoIterator<Item = Field>,
) -> Html {
    let dates = [("since", "From"), ("until", "To")].map(|(name, label)| {
        let value = request.input.text(name);
        // A date field would drop any other spelling, though the list is filtered by it.
        let is_plain = value.is_empty() || value.parse::<jiff::civil::Date>().is_ok();
        let kind = if is_plain && value.len() <= "2027-03-02".len() {
            "date"
        } else {
            "text"
        };
        Field::typed(kind, name, label).value(value)
    });
    let form = Form::new(path, None).fields(fields).fields(dates);
    let in_other_zone = zone.filter(|zone| request.zone().iana_name() != Some(*zone));
    html![
        block("filters", form.button("Filter")),
        in_other_zone.map(|zone| note(&format!("From and To are days in {zone}."))),
        are_set(request).then(|| block("row", link(path, "Clear the filters"))),
    ]
}

/// What stands in for the list where a filter cannot be read.
pub fn refusal(error: assent_base::error::Error) -> Result<Html, ToolError> {
    if !error.is_refusal() {
        return Err(error.into());
    }
    Ok(notice(Tone::Bad, sentence(&error.to_string())))
}
