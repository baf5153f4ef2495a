//! Requests to join the org, and its groups of members.

use assent_base::text::one_line;
use assent_core::tenancy::{GroupName, Member, groups, members};
use assent_gate::{
    Action, State, ToolError, ToolResult, WorkReport,
    policy::{self, Policy},
};

use super::removed;
use crate::{
    admin,
    http::console::{
        form::Field,
        pages::action_status,
        parts::*,
        request::{Page, PageRequest, PageResult},
    },
};

const HERE: &str = "/people";
const GROUPS: &str = "/people/groups";

pub async fn show(request: &PageRequest) -> PageResult {
    let body = html![join_requests(request).await?, groups(request).await?];
    let page = Page::new("People", "Who asks to join, and who is in which group.");
    request.show(page.buttons(button_to("/settings", "Members")), body)
}

async fn join_requests(request: &PageRequest) -> ToolResult<Html> {
    let gate = &request.console.gate;
    let waiting = admin::join_requests::waiting(request.store(), gate, request.org().id).await?;
    let rows = waiting.iter().map(|action| join_row(request, action));
    let nothing = note("Nobody is waiting. A stranger asks by sending `/join` to the bot.");
    let requests = table(&["Request", "Expires", "State", ""], rows, nothing);
    Ok(section("Requests to join", "", NOTHING, requests))
}

/// It leads to the whole request, which warns of what a name cannot prove, and takes the answer.
fn join_row(request: &PageRequest, action: &Action) -> Vec<Html> {
    let what = action.previews().into_iter().map(|preview| {
        let account = preview.fields.first().map(|it| one_line(&it.value));
        titled(one_line(&preview.headline), account)
    });
    let can_answer = action.asks_member(request.member.id) || action.state() == State::Seconding;
    let next = if can_answer {
        button_to(&format!("/approvals/{}", action.id), "Review")
    } else {
        soft("It was put to the admins who had a chat account.")
    };
    cells![
        Html::from_iter(what),
        short(request.time(action.expires_at)),
        action_status::label(action, &WorkReport::default()),
        next
    ]
}

/// The names of a group's members, sorted.
fn names_in<'a>(group: &GroupName, everyone: &'a [Member]) -> Vec<&'a str> {
    let members = everyone.iter().filter(|it| it.groups.contains(group));
    let mut names: Vec<_> = members.map(|member| member.name.as_str()).collect();
    names.sort_unstable();
    names
}

fn members_field() -> Field {
    Field::text("members", "Members").hint("Their names, with commas between.")
}

async fn groups(request: &PageRequest) -> ToolResult<Html> {
    let mut store = request.store();
    let org = request.org().id;
    let everyone = members::all(&mut store, org).await?;
    let policies = policy::list(&mut store, org).await?;
    let groups = groups::all(&mut store, org).await?;
    let rows = groups
        .iter()
        .map(|group| group_row(request, group, &everyone, &policies));
    let add = request.form(GROUPS).primary().fields([
        Field::text("name", "Name")
            .required()
            .hint("One word, such as sre."),
        members_field(),
    ]);
    let columns = ["Group", "Members", "Named in the policy for", ""];
    Ok(section(
        "Groups",
        "A policy can name a group, such as `@sre`, as those who may call or approve a tool.",
        add.dialog("Add a group", "Add"),
        table(&columns, rows, note("There are no groups yet.")),
    ))
}

fn group_row(
    request: &PageRequest,
    group: &GroupName,
    everyone: &[Member],
    policies: &[Policy],
) -> Vec<Html> {
    let names = names_in(group, everyone);
    let naming = policies
        .iter()
        .filter(|policy| policy.rule.groups().contains(&group));
    let titles: Vec<_> = naming.map(Policy::title).collect();
    let titles = titles.join(", ");
    let form = |verb| request.form(format!("{GROUPS}/{group}/{verb}"));
    let field = members_field().value(names.join(", "));
    let edit = form("edit").showing(&names).fields([field]);
    let mut consequence = format!("@{group} goes. Its members stay in the org.");
    if !titles.is_empty() {
        consequence.push_str(&format!(
            " In the policy for {titles} it then stands for nobody, and a request that too few \
             people could approve is cancelled."
        ));
    }
    let buttons = html![
        edit.dialog("Edit", "Save"),
        form("remove").confirm("Remove", consequence)
    ];
    let members = if names.is_empty() {
        soft("Nobody")
    } else {
        names.join(", ").into()
    };
    let name = element("strong", "", format!("@{group}"));
    cells![name, members, titles, buttons]
}

async fn find(request: &PageRequest) -> ToolResult<GroupName> {
    let groups = groups::all(&mut request.store(), request.org().id).await?;
    let found = groups.into_iter().find(|it| it.to_string() == request.id);
    found.ok_or_else(|| ToolError::not_found("there is no such group"))
}

async fn save(request: &PageRequest, group: GroupName) -> PageResult {
    let mut store = request.store();
    let typed = request.input.text("members");
    let names: Vec<_> = typed.split([',', ';', '，', '、']).map(str::trim).collect();
    let mut wanted = Vec::new();
    for name in names {
        if !name.is_empty() {
            wanted.push(members::named(&mut store, request.org(), name).await?);
        }
    }
    let notice = format!("Saved @{group}.");
    let outcome = admin::groups::set(&request.admin(), group, &wanted).await?;
    request.redirect_after(outcome, HERE, notice)
}

pub async fn add_group(request: &PageRequest) -> PageResult {
    let mut store = request.store();
    let org = request.org().id;
    let group: GroupName = request.input.need("name")?.parse()?;
    if groups::all(&mut store, org).await?.contains(&group) {
        let everyone = members::all(&mut store, org).await?;
        let names = names_in(&group, &everyone);
        let words = format!(
            "@{group} exists, with {}. Only those whom you have named would then be in it.",
            names.join(", ")
        );
        if !names.is_empty()
            && let Some(question) = request.ask_first("Replace", &words)
        {
            return question;
        }
    }
    save(request, group).await
}

pub async fn edit_group(request: &PageRequest) -> PageResult {
    let group = find(request).await?;
    let everyone = members::all(&mut request.store(), request.org().id).await?;
    request.require_unchanged(&names_in(&group, &everyone))?;
    save(request, group).await
}

pub async fn remove_group(request: &PageRequest) -> PageResult {
    let group = find(request).await?;
    let removals = &request.console.removals;
    let gone = admin::groups::remove(&request.admin(), removals, &group).await?;
    request.redirect(HERE, removed(&format!("@{group}"), &gone.ended))
}
