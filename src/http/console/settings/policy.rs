//! Policies, the firewall, and freezing the org.

use assent_base::clock::spell_duration;
use assent_core::tenancy::{
    Member, members,
    rooms::{self, NamedRoom},
};
use assent_gate::{
    ToolResult, ToolSource, firewall, policy,
    policy::{Amendment, Policy, Rule, Who},
    rule_check,
    rule_check::RuleProblem,
};

use super::page;
use crate::{
    admin,
    http::console::{
        form::{Field, Form, capital},
        input::Input,
        parts::*,
        request::{PageRequest, PageResult},
    },
};

const HERE: &str = "/settings/policy";
const PATTERN: &str = "A tool's name, or a pattern such as infra__*";

fn rule_fields(rule: &Rule, members: &[Member]) -> [Field; 4] {
    let who = |name, label, who: &Who| {
        let typed = if let Who::Role(role) = who {
            role.to_string()
        } else {
            who.describe(members)
        };
        Field::text(name, label)
            .value(typed)
            .required()
            .hint("A role (viewer, member or admin), or names and @groups with commas between.")
    };
    [
        Field::typed("number", "approvals", "People who must say YES")
            .value(rule.approvals)
            .required()
            .hint("The requester is one of them."),
        who("seconders", "Who may be the others", &rule.seconders),
        who("callers", "Who may call it at all", &rule.callers),
        Field::text("wait", "How long it waits")
            .maybe(rule.wait.map(spell_duration))
            .hint("Such as 30m or 4h. Left empty, it is the usual time."),
    ]
}

/// The settings that a form can clear, with the labels and hints of their fields.
const CLEARABLE: [[&str; 4]; 3] = [
    [
        "rooms",
        "shown_rooms",
        "Only in these rooms",
        "Names with commas between.",
    ],
    [
        "ask_in",
        "shown_ask_in",
        "Ask the others in this room",
        "Otherwise in their direct chats.",
    ],
    [
        "standing",
        "shown_standing",
        "How long a YES may stand",
        "Such as 1h.",
    ],
];

/// Each field goes with a copy of what it showed, so that only one that was edited changes. One
/// that is empty is folded away.
fn with_room_fields(mut form: Form, rule: &Rule, rooms: &[NamedRoom]) -> Form {
    let values = [
        rule.rooms
            .as_ref()
            .map(|ids| policy::describe_rooms(ids, rooms)),
        rule.ask_in.map(|id| policy::describe_rooms(&[id], rooms)),
        rule.standing.map(spell_duration),
    ];
    for ([name, copy, label, hint], value) in CLEARABLE.into_iter().zip(values) {
        let value = value.unwrap_or_default();
        let field = Field::text(name, label).value(&value).hint(hint);
        form = form.hidden(copy, &value);
        form = if value.is_empty() {
            form.more([field])
        } else {
            form.fields([field])
        };
    }
    form
}

/// `None` if the field is as it was shown, and `Some(None)` if it was emptied. The form that adds a
/// policy sets every field.
fn edited(input: &Input, name: &str) -> Option<Option<String>> {
    let shown = input.get(&format!("shown_{name}"));
    (input.has("adding") || input.get(name) != shown).then(|| input.owned(name))
}

fn warning(problem: Option<RuleProblem>) -> Option<Html> {
    problem.map(|problem| notice(Tone::Warn, format!("Warning: {problem}")))
}

pub async fn show(request: &PageRequest) -> PageResult {
    let members = members::all(&mut request.store(), request.org().id).await?;
    let body = html![
        card(policy_table(request, &members).await?),
        firewall_section(request).await?,
        freeze_section(request)
    ];
    let usual_rule = Rule {
        approvals: 2,
        ..Rule::default()
    };
    let condition =
        Field::text("when", "Only when").hint("An argument and its value, such as service=prod-*.");
    let add = request
        .form(HERE)
        .primary()
        .hidden("adding", true)
        .fields([tools_field()])
        .fields(rule_fields(&usual_rule, &members))
        .more([condition]);
    let add = with_room_fields(add, &usual_rule, &[]);
    let about = "Every policy that fits a call must be met, in chat, here and for other agents.";
    let page = page("Policy", "Policy", about);
    request.show(page.buttons(add.dialog("Add a policy", "Add")), body)
}

fn tools_field() -> Field {
    Field::text("tools", "Tools").required().hint(PATTERN)
}

async fn policy_table(request: &PageRequest, members: &[Member]) -> ToolResult<Html> {
    let org = request.org().id;
    let rooms = rooms::all(&mut request.store(), org).await?;
    let mut rows = Vec::new();
    for policy in policy::list(&mut request.store(), org).await? {
        let problem = rule_check::of_policy(&*request.console.inventory, org, &policy).await?;
        let form = |path: &str| {
            request
                .form(path)
                .hidden("tools", &policy.pattern)
                .hidden("when", &policy.condition)
                .showing(&policy.rule)
        };
        let edit = form(HERE).fields(rule_fields(&policy.rule, members));
        let edit = with_room_fields(edit, &policy.rule, &rooms);
        let consequence = format!(
            "Calls of {} no longer need what it asks. The other admins are told.",
            policy.title()
        );
        let remove = form("/settings/policy/remove").confirm("Remove", consequence);
        rows.push(cells![
            code(policy.title()),
            html![
                capital(&policy.rule.describe(members, &rooms)),
                warning(problem)
            ],
            html![edit.dialog("Edit", "Save"), remove],
        ]);
    }
    let nothing = empty(
        "No policies",
        "Every write needs its requester's YES. Add a policy to ask a second person too.",
    );
    Ok(table(&["Tools", "Rule", ""], rows, nothing))
}

async fn firewall_section(request: &PageRequest) -> ToolResult<Html> {
    let org = request.org().id;
    let tools = request.console.inventory.tools(org).await?;
    let rules = firewall::list(&mut request.store(), org).await?;
    let form = || request.form("/settings/policy/firewall");
    let rows = rules.iter().map(|rule| {
        let effect = if rule.allow {
            badge(Tone::Good, "Allowed")
        } else {
            badge(Tone::Bad, "Denied")
        };
        let problem = rule_check::of_firewall_rule(&rule.pattern, &tools);
        let remove = form().hidden("tools", &rule.pattern);
        let remove = remove.showing(&rule.allow).button("Remove");
        cells![code(&rule.pattern), html![effect, warning(problem)], remove]
    });
    let effects = [
        ("deny", "Deny them"),
        ("allow", "Allow them, and deny whatever no rule allows"),
    ];
    let add = form().fields([tools_field(), Field::select("effect", "Effect", effects)]);
    let nothing = empty(
        "No rules",
        "Every tool is allowed. Add a rule to close some.",
    );
    Ok(section(
        "Firewall",
        "Which tools may be called at all.",
        add.dialog("Add a rule", "Add"),
        table(&["Tools", "Effect", ""], rows, nothing),
    ))
}

fn freeze_section(request: &PageRequest) -> Html {
    let frozen = request.org().frozen;
    let form = request
        .form("/settings/policy/freeze")
        .hidden("frozen", !frozen);
    let about = "No write runs and no post goes out until an admin unfreezes the org.";
    let button = if frozen {
        form.primary().button("Unfreeze")
    } else {
        form.confirm("Freeze", about)
    };
    section("The brake", about, button, NOTHING)
}

fn policy_in_form(request: &PageRequest) -> ToolResult<Policy> {
    Ok(Policy::new(
        request.input.need("tools")?,
        request.input.get("when"),
    )?)
}

pub async fn set(request: &PageRequest) -> PageResult {
    let policy = policy_in_form(request)?;
    let input = &request.input;
    let mut store = request.store();
    let org = request.org().id;
    let stored = policy::stored(&mut store, org, &policy).await?;
    request.require_unchanged(&stored)?;
    if let Some(rule) = stored.filter(|_| input.has("adding")) {
        let members = members::all(&mut store, org).await?;
        let rooms = rooms::all(&mut store, org).await?;
        let words = format!(
            "There is a policy for {}: {}. This would replace all of it. To change a part, use its \
             Edit button.",
            policy.title(),
            rule.describe(&members, &rooms)
        );
        if let Some(question) = request.ask_first("Replace", &words) {
            return question;
        }
    }
    let amendment = Amendment {
        approvals: input.parsed("approvals")?,
        seconders: input.owned("seconders"),
        callers: input.owned("callers"),
        wait: Some(input.duration("wait")?),
        rooms: edited(input, "rooms"),
        ask_in: edited(input, "ask_in"),
        standing: edited(input, "standing").and(Some(input.duration("standing")?)),
    };
    let notice = format!("Saved the policy for {}.", policy.title());
    let inventory = &*request.console.inventory;
    let outcome = admin::policies::set(&request.admin(), inventory, policy, amendment).await?;
    request.redirect_after(outcome, HERE, notice)
}

pub async fn remove(request: &PageRequest) -> PageResult {
    let policy = policy_in_form(request)?;
    let stored = policy::stored(&mut request.store(), request.org().id, &policy).await?;
    request.require_unchanged(&stored)?;
    let notice = format!("Removed the policy for {}.", policy.title());
    let outcome = admin::policies::remove(&request.admin(), policy).await?;
    request.redirect_after(outcome, HERE, notice)
}

pub async fn set_firewall(request: &PageRequest) -> PageResult {
    let admin = request.admin();
    let inventory = &*request.console.inventory;
    let pattern = request.input.need("tools")?;
    let cleaned = firewall::clean_pattern(pattern)?;
    let rules = firewall::list(&mut request.store(), request.org().id).await?;
    let before = rules.iter().find(|rule| rule.pattern == cleaned);
    let allowed = before.map(|rule| rule.allow);
    request.require_unchanged(&allowed)?;
    let outcome = match request.input.get("effect") {
        Some(effect) => {
            let allow = effect == "allow";
            let opposite = if allow { "denies" } else { "allows" };
            let words = format!("A rule {opposite} {cleaned}. This would replace it.");
            if allowed == Some(!allow)
                && let Some(question) = request.ask_first("Replace", &words)
            {
                return question;
            }
            admin::firewall::set_rule(&admin, inventory, pattern, allow).await?
        }
        None => admin::firewall::remove_rule(&admin, pattern).await?,
    };
    request.redirect_after(outcome, HERE, "Saved the firewall.")
}

pub async fn freeze(request: &PageRequest) -> PageResult {
    let frozen = request.input.need("frozen")? == "true";
    let meaning = if frozen {
        "No write runs and no post goes out until an admin unfreezes it."
    } else {
        "Writes and posts go again."
    };
    let news = admin::orgs::set_frozen(&request.admin(), frozen, meaning).await?;
    request.redirect(HERE, news)
}
