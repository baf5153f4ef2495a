//! Who may call a tool, who else must approve it, which tools may be called at all, and the brake.

use assent_base::clock::spell_duration;
use assent_core::{
    delivery::Outbox,
    tenancy::{Member, members},
};
use assent_gate::{
    ToolResult, Toolbox, firewall, freeze, policy,
    policy::{Amendment, Policy, Rule, Who},
    rule_check,
    rule_check::RuleProblem,
};

use super::page;
use crate::{
    admin::Change,
    http::console::{
        form::{Field, capital},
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
            .hint("A role (viewer, member or admin), or names with commas between.")
    };
    [
        Field::typed("number", "approvals", "People who must say YES")
            .value(rule.approvals)
            .hint("The requester is one of them."),
        who("seconders", "Who may be the others", &rule.seconders),
        who("callers", "Who may call it at all", &rule.callers),
        Field::text("wait", "How long it waits")
            .maybe(rule.wait.map(spell_duration))
            .hint("Such as 30m or 4h."),
    ]
}

fn warning(problem: Option<RuleProblem>) -> Option<Html> {
    problem.map(|problem| notice(Tone::Warn, format!("Warning: {problem}")))
}

pub async fn show(request: &PageRequest) -> PageResult {
    let mut store = request.store();
    let org = request.org();
    let members = members::all(&mut store, org.id).await?;
    let tools = request.console.inventory.tools(org.id).await?;
    let policies = policy::list(&mut store, org.id).await?;
    let mut problems = Vec::new();
    for policy in &policies {
        problems.push(rule_check::of_policy(&*request.console.inventory, org.id, policy).await?);
    }
    let policies = policies.iter().zip(problems).map(|(policy, problem)| {
        let form = |path: &str| {
            request
                .form(path)
                .hidden("tools", &policy.pattern)
                .hidden("when", &policy.condition)
        };
        let gone = format!(
            "Calls of {} no longer need what it asks. The other admins are told.",
            policy.title()
        );
        let buttons = html![
            form(HERE)
                .fields(rule_fields(&policy.rule, &members))
                .dialog("Edit", "Save"),
            form("/settings/policy/remove").confirm("Remove", gone),
        ];
        cells![
            code(policy.title()),
            html![capital(&policy.rule.describe(&members)), warning(problem)],
            buttons
        ]
    });
    let add = request
        .form(HERE)
        .primary()
        .fields([Field::text("tools", "Tools").required().hint(PATTERN)]);
    let add = add.fields(rule_fields(
        &Rule {
            approvals: 2,
            ..Rule::default()
        },
        &members,
    ));
    let add = add
        .more([Field::text("when", "Only when")
            .hint("An argument and its value, such as service=prod-*.")]);
    let nothing = empty(
        "No policies",
        "Every write needs its requester's YES. Add a policy to ask a second person too.",
    );

    let wall = || request.form("/settings/policy/firewall");
    let rules = firewall::list(&mut store, org.id).await?;
    let rules = rules.iter().map(|rule| {
        let effect = if rule.allow {
            badge(Tone::Good, "Allowed")
        } else {
            badge(Tone::Bad, "Denied")
        };
        let effect = html![
            effect,
            warning(rule_check::of_firewall_rule(&rule.pattern, &tools))
        ];
        cells![
            code(&rule.pattern),
            effect,
            wall().hidden("tools", &rule.pattern).button("Remove")
        ]
    });
    let effects = [
        ("deny", "Deny them"),
        ("allow", "Allow them, and deny whatever no rule allows"),
    ];
    let add_rule = wall().fields([
        Field::text("tools", "Tools").required().hint(PATTERN),
        Field::select("effect", "Effect", effects),
    ]);
    let rules = table(
        &["Tools", "Effect", ""],
        rules,
        empty(
            "No rules",
            "Every tool is allowed. Add a rule to close some.",
        ),
    );

    let brake = request
        .form("/settings/policy/freeze")
        .hidden("frozen", !org.frozen);
    let stops = "No write runs and no post goes out until an admin unfreezes the org.";
    let brake = if org.frozen {
        brake.primary().button("Unfreeze")
    } else {
        brake.confirm("Freeze", stops)
    };
    let body = html![
        card(table(&["Tools", "Rule", ""], policies, nothing)),
        section(
            "Firewall",
            "Which tools may be called at all.",
            add_rule.dialog("Add a rule", "Add"),
            rules
        ),
        section("The brake", stops, brake, NOTHING),
    ];
    let page = page(
        "Policy",
        "Policy",
        "Every policy that fits a call must be met, in chat, here and for other agents.",
    );
    request.show(page.buttons(add.dialog("Add a policy", "Add")), body)
}

fn named(request: &PageRequest) -> ToolResult<Policy> {
    Ok(Policy::new(
        request.input.need("tools")?,
        request.input.get("when"),
    )?)
}

pub async fn set(request: &PageRequest) -> PageResult {
    let policy = named(request)?;
    let input = &request.input;
    let amendment = Amendment {
        approvals: input.parsed("approvals")?,
        seconders: input.owned("seconders"),
        callers: input.owned("callers"),
        wait: input.duration("wait")?,
    };
    rule_check::refuse_mistake(
        request.store(),
        &*request.console.inventory,
        request.org().id,
        &policy,
    )
    .await?;
    let mut tx = request.store().begin().await?;
    let policy = policy::amended(&mut tx, request.org(), policy, amendment).await?;
    let words = format!("Saved the policy for {}.", policy.title());
    request
        .change(tx, Change::SetPolicy { policy }, HERE, words)
        .await
}

pub async fn remove(request: &PageRequest) -> PageResult {
    let policy = named(request)?;
    let words = format!("Removed the policy for {}.", policy.title());
    request
        .change(
            request.store().begin().await?,
            Change::RemovePolicy { policy },
            HERE,
            words,
        )
        .await
}

pub async fn set_firewall(request: &PageRequest) -> PageResult {
    let pattern = firewall::clean_pattern(request.input.need("tools")?)?;
    let allow = request.input.get("effect").map(|effect| effect == "allow");
    if allow.is_some() {
        let tools = request.console.inventory.tools(request.org().id).await?;
        rule_check::of_firewall_rule(&pattern, &tools)
            .map(RuleProblem::into_warning)
            .transpose()?;
    }
    let change = Change::SetFirewallRule { pattern, allow };
    request
        .change(
            request.store().begin().await?,
            change,
            HERE,
            "Saved the firewall.",
        )
        .await
}

pub async fn freeze(request: &PageRequest) -> PageResult {
    let frozen = request.input.need("frozen")? == "true";
    let mut tx = request.store().begin().await?;
    let meaning = if frozen {
        "No write runs and no post goes out until an admin unfreezes it."
    } else {
        "Writes and posts go again."
    };
    let news = freeze::set(
        &mut tx,
        &Outbox::new(&request.console.queue),
        &request.member,
        frozen,
        meaning,
    )
    .await?;
    tx.commit().await?;
    request.redirect(HERE, news)
}
