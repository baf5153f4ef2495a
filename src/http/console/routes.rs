//! Every address of the console, and whom it is for.

use assent_core::tenancy::Role;
use axum::body::Body;
use futures::future::BoxFuture;

use super::pages::chat_ops::{
    command, commands, memory, people, rooms, routine, routines, run, runs,
};
#[cfg(feature = "media")]
use super::{
    pages::media::{files, jobs},
    settings::{media, new_media_provider},
};
#[cfg(feature = "social")]
use super::{
    pages::social::{
        analytics, calendar, campaigns, comments, composer, pictures, post, post_changes, posts,
    },
    settings::channels,
};
use super::{
    pages::{
        account, approvals, audit, brands, history, knowledge, operator, org_switcher, overview,
        setup,
    },
    request::{PageRequest, PageResult},
    settings::{
        bots, budgets, guardrails, members, models, new_provider, policy, prompts, providers,
        servers, tokens,
    },
};
use crate::http::page::Audience;

/// One page or button of the console.
pub struct Route {
    pub method: RouteMethod,
    pub path: &'static str,
    pub audience: Audience,
    pub(super) handler: fn(PageRequest<()>, Body) -> BoxFuture<'static, PageResult>,
}

/// How a route is requested, and so where its fields are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RouteMethod {
    /// It changes nothing.
    Get,
    Post,
    /// A POST whose body is a file, and whose fields are in its query.
    Upload,
}

/// Declares a [`Route`]: its method, its path, whom it is for, and its handler.
macro_rules! route {
    (Upload $path:literal, $role:ident, $handler:path) => {
        route!(@ Upload $path, Audience::Role(Role::$role),
            |request, body| $handler(&request.into_member()?, body))
    };
    ($method:ident $path:literal, Anyone, $handler:path) => {
        route!(@ $method $path, Audience::Anyone, |request, _body| $handler(request))
    };
    ($method:ident $path:literal, Operator, $handler:path) => {
        route!(@ $method $path, Audience::Operator, |request, _body| $handler(&request))
    };
    ($method:ident $path:literal, $role:ident, $handler:path) => {
        route!(@ $method $path, Audience::Role(Role::$role),
            |request, _body| $handler(&request.into_member()?))
    };
    (@ $method:ident $path:literal, $audience:expr,
        |$request:ident, $body:ident| $answer:expr) => {
        Route {
            method: RouteMethod::$method,
            path: $path,
            audience: $audience,
            handler: |$request, $body| Box::pin(async move { $answer.await }),
        }
    };
}

/// Every route of this build.
pub fn all_routes() -> impl Iterator<Item = &'static Route> {
    let tables = [
        ROUTES,
        CHAT_OPS_ROUTES,
        #[cfg(feature = "social")]
        SOCIAL_ROUTES,
        #[cfg(feature = "media")]
        MEDIA_ROUTES,
    ];
    tables.into_iter().flatten()
}

#[rustfmt::skip]
static ROUTES: &[Route] = &[
    route!(Get "/", Anyone, overview::show),
    route!(Get "/account", Anyone, account::show),
    route!(Post "/account/timezone", Viewer, account::set_timezone),
    route!(Post "/account/language", Viewer, account::set_language),
    route!(Post "/account/org", Viewer, org_switcher::switch),
    route!(Post "/account/code", Viewer, account::connect),
    route!(Post "/account/tokens", Viewer, tokens::create),
    route!(Post "/account/tokens/{id}/revoke", Viewer, tokens::revoke),

    route!(Get "/setup/org", Operator, setup::org),
    route!(Post "/setup/org", Operator, setup::create_org),
    route!(Get "/setup", Admin, setup::show),
    route!(Post "/setup/code", Admin, setup::connect),

    route!(Get "/approvals", Viewer, approvals::waiting),
    route!(Get "/approvals/history", Viewer, history::list),
    route!(Get "/approvals/{id}", Viewer, approvals::show),
    route!(Post "/approvals/{id}/approve", Member, approvals::approve),
    route!(Post "/approvals/{id}/decline", Member, approvals::decline),
    route!(Get "/approvals/audit", Admin, audit::show),
    route!(Post "/approvals/audit/check", Admin, audit::check),
    route!(Get "/approvals/audit.csv", Admin, audit::export),
    route!(Get "/approvals/audit/actions.csv", Admin, history::export_csv),
    route!(Get "/approvals/audit/actions.json", Admin, history::export_json),

    route!(Get "/knowledge", Viewer, knowledge::list),
    route!(Post "/knowledge", Member, knowledge::add),
    route!(Upload "/knowledge/upload", Admin, knowledge::upload),
    route!(Post "/knowledge/{id}/remove", Admin, knowledge::remove),
    route!(Get "/knowledge/brands", Viewer, brands::list),
    route!(Post "/knowledge/brands", Admin, brands::add),
    route!(Post "/knowledge/brands/{id}", Admin, brands::edit),
    route!(Post "/knowledge/brands/{id}/platform", Admin, brands::set_platform),
    route!(Post "/knowledge/brands/{id}/remove", Admin, brands::remove),

    route!(Get "/settings", Admin, members::list),
    route!(Post "/settings/members", Admin, members::add),
    route!(Post "/settings/members/{id}/role", Admin, members::set_role),
    route!(Post "/settings/members/{id}/code", Admin, members::connect),
    route!(Post "/settings/members/{id}/unlink", Admin, members::unlink),
    route!(Post "/settings/members/{id}/remove", Admin, members::remove),
    route!(Get "/settings/bots", Admin, bots::list),
    route!(Get "/settings/bots/new", Admin, bots::new),
    route!(Post "/settings/bots", Admin, bots::add),
    route!(Post "/settings/bots/{id}/remove", Admin, bots::remove),
    route!(Get "/settings/mcp", Admin, servers::list),
    route!(Post "/settings/mcp", Admin, servers::add),
    route!(Get "/settings/mcp/{id}", Admin, servers::show),
    route!(Post "/settings/mcp/{id}/check", Admin, servers::check),
    route!(Post "/settings/mcp/{id}/credentials", Admin, servers::replace_credentials),
    route!(Post "/settings/mcp/{id}/rule", Admin, servers::rule),
    route!(Post "/settings/mcp/{id}/remove", Admin, servers::remove),
    route!(Get "/settings/policy", Admin, policy::show),
    route!(Post "/settings/policy", Admin, policy::set),
    route!(Post "/settings/policy/remove", Admin, policy::remove),
    route!(Post "/settings/policy/firewall", Admin, policy::set_firewall),
    route!(Post "/settings/policy/freeze", Admin, policy::freeze),
    route!(Get "/settings/ai", Admin, providers::list),
    route!(Get "/settings/ai/new", Admin, new_provider::new),
    route!(Post "/settings/ai", Admin, new_provider::add),
    route!(Post "/settings/ai/reuse", Operator, new_provider::reuse),
    route!(Post "/settings/ai/routing", Admin, providers::set_routing),
    route!(Get "/settings/ai/providers/{id}", Admin, models::show),
    route!(Post "/settings/ai/providers/{id}", Admin, models::choose),
    route!(Post "/settings/ai/providers/{id}/price", Admin, models::set_price),
    route!(Post "/settings/ai/providers/{id}/check", Admin, providers::check),
    route!(Post "/settings/ai/providers/{id}/remove", Admin, providers::remove),
    route!(Get "/settings/budgets", Admin, budgets::show),
    route!(Post "/settings/budgets", Admin, budgets::set),
    route!(Post "/settings/budgets/remove", Admin, budgets::remove),
    route!(Get "/settings/budgets/spend.csv", Admin, budgets::export),
    route!(Get "/settings/guardrails", Admin, guardrails::show),
    route!(Post "/settings/guardrails", Admin, guardrails::set),
    route!(Get "/settings/prompts", Admin, prompts::show),
    route!(Post "/settings/prompts", Admin, prompts::save),
    route!(Post "/settings/prompts/remove", Admin, prompts::remove),

    route!(Get "/admin/ai-settings", Operator, operator::show),
    route!(Post "/admin/ai-settings/budget", Operator, operator::set_budget),
    route!(Post "/admin/ai-settings/prompts", Operator, operator::save_prompt),
    route!(Post "/admin/ai-settings/prompts/remove", Operator, operator::remove_prompt),
    route!(Get "/admin/ai-settings/orgs/{id}", Operator, operator::org),
    route!(Post "/admin/ai-settings/orgs/{id}/check", Operator, operator::check),
    route!(Post "/admin/ai-settings/orgs/{id}/reindex", Operator, operator::reindex),
];

#[rustfmt::skip]
static CHAT_OPS_ROUTES: &[Route] = &[
    route!(Get "/runs", Viewer, runs::list),
    route!(Get "/runs/{id}", Viewer, run::show),
    route!(Get "/runs/{id}/log", Viewer, run::log),
    route!(Post "/runs/{id}/confirm", Member, run::confirm),
    route!(Post "/runs/{id}/cancel", Member, run::cancel),
    route!(Post "/runs/{id}/stop", Member, run::stop),

    route!(Get "/commands", Viewer, commands::list),
    route!(Post "/commands", Admin, commands::add),
    route!(Get "/commands/{id}", Viewer, command::show),
    route!(Post "/commands/{id}/run", Member, command::run),
    route!(Post "/commands/{id}/remove", Admin, commands::remove),

    route!(Get "/routines", Viewer, routines::list),
    route!(Post "/routines", Admin, routines::add),
    route!(Get "/routines/{id}", Viewer, routine::show),
    route!(Post "/routines/{id}/run", Member, routine::run),
    route!(Post "/routines/{id}/pause", Member, routine::pause),
    route!(Post "/routines/{id}/resume", Member, routine::resume),
    route!(Post "/routines/{id}/remove", Member, routine::remove),

    route!(Get "/rooms", Admin, rooms::list),
    route!(Post "/rooms", Admin, rooms::name),
    route!(Post "/rooms/unpin", Admin, rooms::unpin),
    route!(Post "/rooms/{id}/edit", Admin, rooms::edit),
    route!(Post "/rooms/{id}/rename", Admin, rooms::rename),
    route!(Post "/rooms/{id}/remove", Admin, rooms::remove),

    route!(Get "/people", Admin, people::show),
    route!(Post "/people/groups", Admin, people::add_group),
    route!(Post "/people/groups/{id}/edit", Admin, people::edit_group),
    route!(Post "/people/groups/{id}/remove", Admin, people::remove_group),

    route!(Get "/memory", Viewer, memory::list),
    route!(Post "/memory", Member, memory::add),
    route!(Post "/memory/{id}/forget", Member, memory::forget),
];

#[cfg(feature = "social")]
#[rustfmt::skip]
static SOCIAL_ROUTES: &[Route] = &[
    route!(Get "/calendar", Viewer, calendar::show),
    route!(Get "/posts", Viewer, posts::list),
    route!(Post "/posts", Member, composer::create),
    route!(Upload "/posts/pictures", Member, pictures::upload),
    route!(Get "/posts/{id}", Viewer, post::show),
    route!(Post "/posts/{id}/edit", Member, post_changes::edit),
    route!(Post "/posts/{id}/move", Member, post_changes::reschedule),
    route!(Post "/posts/{id}/review", Member, post_changes::review),
    route!(Post "/posts/{id}/pasted", Member, post_changes::mark_pasted),
    route!(Post "/posts/{id}/campaign", Member, post_changes::tag),
    route!(Post "/posts/{id}/delete", Member, post_changes::delete),
    route!(Get "/campaigns", Viewer, campaigns::list),
    route!(Post "/campaigns", Member, campaigns::create),
    route!(Get "/campaigns/{id}", Viewer, campaigns::show),
    route!(Post "/campaigns/{id}/edit", Member, campaigns::edit),
    route!(Post "/campaigns/{id}/archive", Member, campaigns::archive),
    route!(Get "/comments", Viewer, comments::list),
    route!(Post "/comments/{id}/reply", Member, comments::reply),
    route!(Post "/comments/{id}/mark", Member, comments::mark),
    route!(Get "/analytics", Viewer, analytics::show),
    route!(Get "/settings/channels", Admin, channels::list),
    route!(Get "/settings/channels/new", Admin, channels::new),
    route!(Post "/settings/channels", Admin, channels::add),
    route!(Post "/settings/channels/{id}/edit", Admin, channels::edit),
    route!(Post "/settings/channels/{id}/remove", Admin, channels::remove),
];

#[cfg(feature = "media")]
#[rustfmt::skip]
static MEDIA_ROUTES: &[Route] = &[
    route!(Get "/files", Viewer, files::list),
    route!(Get "/files/{id}", Viewer, files::download),
    route!(Get "/files/jobs", Viewer, jobs::list),
    route!(Post "/files/jobs", Member, jobs::make_picture),
    route!(Post "/files/import", Member, files::import),
    route!(Upload "/files", Member, files::upload),
    route!(Post "/files/{id}/remove", Admin, files::remove),
    route!(Get "/settings/media", Admin, media::list),
    route!(Get "/settings/media/new", Admin, new_media_provider::new),
    route!(Post "/settings/media", Admin, new_media_provider::add),
    route!(Post "/settings/media/caps", Admin, media::set_caps),
    route!(Get "/settings/media/providers/{id}", Admin, media::show),
    route!(Post "/settings/media/providers/{id}/model", Admin, media::choose),
    route!(Post "/settings/media/providers/{id}/switch", Admin, media::switch),
    route!(Post "/settings/media/providers/{id}/remove", Admin, media::remove),
];
