//! Who is at the browser. These extractors are the only way to learn that, and each refuses a write
//! without the session's CSRF token, so a route cannot forget to check it.

use std::time::Duration;

use assent_core::tenancy::{Member, sign_in, sign_in::Principal};
use assent_store::Store;
use axum::{
    body::Bytes,
    extract::{FromRef, FromRequest, FromRequestParts, OriginalUri, Request},
    http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use cookie::{Cookie, SameSite};
use secrecy::{ExposeSecret, SecretString};
use subtle::ConstantTimeEq;
use url::Url;

use super::{
    menu::PacksInUse,
    page::{self, Frame},
};

/// Where a script puts the CSRF token, which it finds in the layout's `<meta name="csrf">`.
pub const CSRF_HEADER: &str = "x-csrf-token";
/// Where a form puts it.
pub const CSRF_FIELD: &str = "csrf";

/// The state that the extractors need.
#[derive(Clone)]
pub struct Sessions {
    pub(super) store: Store,
    https: bool,
}

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(super) enum CookieKind {
    Session,
    /// The address that someone asked for before they signed in.
    Wanted,
    /// What the last form did, for the page after it.
    Notice,
}

impl Sessions {
    pub fn new(store: &Store, base: &Url) -> Self {
        Self {
            store: store.clone(),
            https: base.scheme() == "https",
        }
    }

    /// With the prefix, a browser lets no other host, not even a subdomain, set the cookie.
    fn cookie_name(&self, kind: CookieKind) -> String {
        format!("{}assent_{kind}", if self.https { "__Host-" } else { "" })
    }

    /// A `Set-Cookie` header. A lifetime of zero removes the cookie.
    pub(super) fn set_cookie(
        &self,
        kind: CookieKind,
        value: &str,
        lifetime: Duration,
    ) -> (HeaderName, String) {
        let cookie = Cookie::build((self.cookie_name(kind), BASE64_URL_SAFE_NO_PAD.encode(value)))
            .path("/")
            .http_only(true)
            .secure(self.https)
            .same_site(SameSite::Lax)
            .max_age(lifetime.try_into().unwrap_or_default());
        (header::SET_COOKIE, cookie.build().to_string())
    }

    /// Reads one of the cookies that [`set_cookie`](Self::set_cookie) sets.
    pub(super) fn cookie(&self, headers: &HeaderMap, kind: CookieKind) -> Option<String> {
        let name = self.cookie_name(kind);
        let lines = headers.get_all(header::COOKIE);
        let mut cookies = lines
            .iter()
            .filter_map(|line| line.to_str().ok())
            .flat_map(Cookie::split_parse)
            .flatten();
        let cookie = cookies.find(|cookie| cookie.name() == name)?;
        String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(cookie.value()).ok()?).ok()
    }

    /// Authenticates a request, and checks the CSRF token of a write. `field` is the token that a
    /// form sent.
    async fn admit(&self, parts: &Parts, field: Option<&str>) -> Result<Session, Response> {
        let secret = SecretString::from(
            self.cookie(&parts.headers, CookieKind::Session)
                .ok_or_else(|| self.not_signed_in(parts))?,
        );
        let who = sign_in::authenticate(&mut &self.store, &secret)
            .await
            .map_err(|error| page::failure(&error))?;
        let who = who.ok_or_else(|| self.not_signed_in(parts))?;
        let csrf = self.store.vault().hash("csrf", secret.expose_secret());
        let offered = parts
            .headers
            .get(CSRF_HEADER)
            .map(HeaderValue::as_bytes)
            .or(field.map(str::as_bytes));
        if !parts.method.is_safe()
            && !offered.is_some_and(|offered| offered.ct_eq(csrf.as_bytes()).into())
        {
            return Err(page::message(
                StatusCode::FORBIDDEN,
                "That page is out of date",
                "Reload it, and try again.",
            ));
        }
        Ok(Session {
            who,
            csrf,
            secret,
            path: parts.uri.path().to_owned(),
            in_use: PacksInUse::default(),
        })
    }

    /// Says how to sign in, and remembers the page that was asked for.
    fn not_signed_in(&self, parts: &Parts) -> Response {
        let wanted = parts
            .extensions
            .get::<OriginalUri>()
            .map_or(&parts.uri, |original| &original.0)
            .path_and_query();
        let is_page = parts
            .headers
            .get("sec-fetch-dest")
            .is_none_or(|destination| destination == "document");
        let wanted = wanted.filter(|_| parts.method == Method::GET && is_page);
        let come_back = wanted.map(|wanted| {
            [self.set_cookie(CookieKind::Wanted, wanted.as_str(), sign_in::LINK_LIFETIME)]
        });
        (come_back, page::how_to_sign_in()).into_response()
    }
}

/// A member, the instance's operator, or both.
pub struct Session {
    pub who: Principal,
    pub csrf: String,
    pub(super) secret: SecretString,
    path: String,
    /// Nothing, until [`with_packs_in_use`](Self::with_packs_in_use) has looked.
    pub in_use: PacksInUse,
}

impl Session {
    /// What `console/layout.html` draws around this request's page.
    pub fn frame(&self, title: impl ToString) -> Frame {
        let mut frame = Frame::signed_in(title, &self.who, &self.csrf, &self.path);
        frame.in_use = self.in_use;
        frame
    }

    /// Looks up what the menu needs, for a request that may draw a page.
    pub async fn with_packs_in_use(mut self, store: &Store) -> Self {
        if let Some(member) = &self.who.member {
            self.in_use = PacksInUse::read(store, member.org.id).await;
        }
        self
    }
}

/// A member, with their role as it is now. A write must carry [`CSRF_HEADER`]; for a form, use
/// [`Submitted`].
pub struct SignedIn {
    pub member: Member,
    pub session: Session,
}

impl TryFrom<Session> for SignedIn {
    type Error = Response;

    fn try_from(session: Session) -> Result<Self, Response> {
        let words = "You are signed in as the operator alone. Set up an org, or run `assent login \
                     NAME` for one.";
        let member = session.who.member.clone();
        let member = member
            .ok_or_else(|| page::message(StatusCode::FORBIDDEN, "This page is an org's", words))?;
        Ok(Self { member, session })
    }
}

/// A posted form, whose [`CSRF_FIELD`] was right. `Submitted<SignedIn>` is a member's.
pub struct Submitted<By = SignedIn> {
    pub by: By,
    pub fields: Vec<(String, String)>,
}

impl<By> Submitted<By> {
    pub fn field(&self, name: &str) -> Option<&str> {
        self.fields
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.as_str())
    }
}

impl<S: Sync> FromRequestParts<S> for Session
where
    Sessions: FromRef<S>,
{
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Response> {
        Sessions::from_ref(state).admit(parts, None).await
    }
}

impl<S: Sync> FromRequestParts<S> for SignedIn
where
    Sessions: FromRef<S>,
{
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Response> {
        Sessions::from_ref(state)
            .admit(parts, None)
            .await?
            .try_into()
    }
}

impl<S: Send + Sync, By: TryFrom<Session, Error: IntoResponse>> FromRequest<S> for Submitted<By>
where
    Sessions: FromRef<S>,
{
    type Rejection = Response;

    async fn from_request(request: Request, state: &S) -> Result<Self, Response> {
        let (parts, body) = request.into_parts();
        let body = Bytes::from_request(Request::from_parts(parts.clone(), body), state).await;
        let mut fields: Vec<_> =
            url::form_urlencoded::parse(&body.map_err(IntoResponse::into_response)?)
                .into_owned()
                .collect();
        let csrf = fields
            .extract_if(.., |(key, _)| key == CSRF_FIELD)
            .last()
            .map(|(_, token)| token);
        let session = Sessions::from_ref(state)
            .admit(&parts, csrf.as_deref())
            .await?;
        Ok(Self {
            by: By::try_from(session).map_err(IntoResponse::into_response)?,
            fields,
        })
    }
}
