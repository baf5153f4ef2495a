//! What every page for a browser shares: the frame that `console/layout.html` draws, the headers,
//! and the assets.
//!
//! A page is a template that extends the layout, fills its `content` block (and `head`, for a
//! script or stylesheet of its own), and has a field `frame`. The policy allows no inline script or
//! style.

use askama::Template;
use assent_base::error::Error;
use assent_core::tenancy::sign_in::Principal;
use axum::{
    Router,
    http::{HeaderName, StatusCode, header},
    response::{Html, IntoResponse, Response},
    routing::{MethodRouter, get},
};
use serde_json::Value;

pub use super::menu::Audience;
use super::{
    advice,
    menu::{Menu, MenuItem, PacksInUse},
};

/// A browser also holds a form's redirect to `form-action`, so a page that sends people to another
/// site adds it there.
pub const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src \
                          'self'; font-src 'self'; connect-src 'self'; base-uri 'none'; \
                          frame-ancestors 'none'; form-action 'self'";
const HEADERS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::REFERRER_POLICY, "same-origin"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-store"),
];

/// What the layout draws around a page's content.
#[derive(Default)]
pub struct Frame {
    pub title: String,
    /// `None` draws the page alone, in the middle, with no menu.
    pub who: Option<Principal>,
    pub csrf: String,
    /// What the person has open, for the agent.
    pub view: Option<Value>,
    pub in_use: PacksInUse,
    path: String,
}

impl Frame {
    /// A frame with no menu.
    pub fn bare(title: impl ToString) -> Self {
        Self {
            title: title.to_string(),
            ..Self::default()
        }
    }

    pub(super) fn signed_in(title: impl ToString, who: &Principal, csrf: &str, path: &str) -> Self {
        Self {
            who: Some(who.clone()),
            csrf: csrf.to_owned(),
            path: path.to_owned(),
            ..Self::bare(title)
        }
    }

    /// The menu, with only the items that this person may open.
    pub fn menu(&self) -> Menu {
        let for_them = |who| Menu::of(who, self.in_use);
        self.who.as_ref().map(for_them).unwrap_or_default()
    }

    /// Whether the page is one of those that the menu folds away.
    pub fn is_at_any(&self, items: &[&MenuItem]) -> bool {
        items.iter().any(|item| self.is_at(item.path))
    }

    pub fn is_at(&self, path: &str) -> bool {
        self.path
            .strip_prefix(path)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

/// Draws a page, with the headers that every page needs.
pub fn html(page: &impl Template) -> Response {
    match page.render() {
        Ok(page) => (HEADERS, Html(page)).into_response(),
        Err(error) => {
            tracing::error!(%error, "could not draw a page");
            StatusCode::INTERNAL_SERVER_ERROR.into_response()
        }
    }
}

#[derive(Template)]
#[template(path = "console/message.html")]
struct Message<'a> {
    frame: Frame,
    words: &'a str,
    can_go_home: bool,
}

/// A page of one sentence or two. What stands between backticks is set as code.
pub fn message(status: StatusCode, title: &str, words: &str) -> Response {
    let can_go_home =
        ![StatusCode::OK, StatusCode::UNAUTHORIZED, StatusCode::GONE].contains(&status);
    (
        status,
        html(&Message {
            frame: Frame::bare(title),
            words,
            can_go_home,
        }),
    )
        .into_response()
}

pub(super) fn how_to_sign_in() -> Response {
    let words = "Send `/login` to your team's bot in a direct chat (on Slack and Matrix, \
                 `!login`), and open the link that it answers with. Whoever runs this gateway can \
                 also make one, with `assent login`.";
    message(StatusCode::UNAUTHORIZED, "Sign in", words)
}

/// The page for an error. Only a refusal's words are shown.
pub fn failure(error: &Error) -> Response {
    match error {
        Error::Invalid(words) => message(
            StatusCode::UNPROCESSABLE_ENTITY,
            "That can't be done",
            &sentence(words),
        ),
        Error::NotFound(words) => message(StatusCode::NOT_FOUND, "Not found", &sentence(words)),
        _ => {
            tracing::warn!(%error, "could not serve a page");
            message(
                StatusCode::SERVICE_UNAVAILABLE,
                "Something is unavailable",
                "Try again shortly.",
            )
        }
    }
}

/// An error's words as a page shows them: with the console's advice, a capital and a full stop. A
/// first word that is a key, such as `api_url`, stays as it is.
pub(super) fn sentence(words: &str) -> String {
    let words = advice::for_page(words);
    let first_word = words.split(' ').next().unwrap_or_default();
    let is_plain = first_word.bytes().all(|byte| byte.is_ascii_lowercase());
    let (first, rest) = words
        .split_at_checked(usize::from(is_plain))
        .unwrap_or_default();
    let stop = if words.ends_with(['.', '?', '…']) {
        ""
    } else {
        "."
    };
    format!("{}{rest}{stop}", first.to_uppercase())
}

/// A file that is built into the binary.
pub fn asset(media_type: &'static str, body: &'static [u8]) -> MethodRouter {
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "max-age=600"),
    ];
    get(async move || (headers, body))
}

pub fn assets() -> Router {
    Router::new()
        .route(
            "/assets/console.css",
            asset(
                "text/css",
                include_bytes!("../../assets/console/console.css"),
            ),
        )
        .route(
            "/assets/console.js",
            asset(
                "text/javascript",
                include_bytes!("../../assets/console/console.js"),
            ),
        )
        .route(
            "/assets/pictures.js",
            asset(
                "text/javascript",
                include_bytes!("../../assets/console/pictures.js"),
            ),
        )
        .route(
            "/assets/deliberate.js",
            asset(
                "text/javascript",
                include_bytes!("../../assets/console/deliberate.js"),
            ),
        )
        .route(
            "/assets/live.js",
            asset(
                "text/javascript",
                include_bytes!("../../assets/console/live.js"),
            ),
        )
        .route(
            "/assets/icon.svg",
            asset(
                "image/svg+xml",
                include_bytes!("../../assets/console/icon.svg"),
            ),
        )
        .route(
            "/assets/regular.otf",
            asset("font/otf", assent_base::fonts::REGULAR),
        )
        .route(
            "/assets/semibold.otf",
            asset("font/otf", assent_base::fonts::SEMIBOLD),
        )
}
