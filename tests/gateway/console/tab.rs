//! A browser without scripts: it keeps cookies, follows redirects, and fills in the forms that a
//! page really has.

use std::collections::{BTreeMap, BTreeSet};

use assent::http::console::all_routes;
use html_escape::decode_html_entities;
use parking_lot::Mutex;
use regex::Regex;
use reqwest::{Client, Method, RequestBuilder, StatusCode, header::HeaderMap, redirect::Policy};

use crate::support::TestApp;

pub struct Tab<'a> {
    world: &'a TestApp,
    client: Client,
    pub cookies: Mutex<BTreeMap<String, String>>,
    pub csrf: String,
}

pub struct Seen {
    pub status: StatusCode,
    pub path: String,
    pub headers: HeaderMap,
    pub html: String,
}

impl Seen {
    /// What a person reads on it.
    pub fn text(&self) -> String {
        let words = Regex::new("<[^>]*>").unwrap().replace_all(&self.html, " ");
        decode_html_entities(&Vec::from_iter(words.split_whitespace()).join(" ")).into_owned()
    }
}

pub fn captures(pattern: &str, text: &str) -> Vec<Vec<String>> {
    let groups = |found: regex::Captures<'_>| {
        found
            .iter()
            .skip(1)
            .map(|group| decode_html_entities(group.map_or("", |it| it.as_str())).into_owned())
            .collect()
    };
    Regex::new(pattern)
        .unwrap()
        .captures_iter(text)
        .map(groups)
        .collect()
}

impl<'a> Tab<'a> {
    pub fn new(world: &'a TestApp) -> Self {
        let client = Client::builder()
            .no_proxy()
            .redirect(Policy::none())
            .build()
            .unwrap();
        Self {
            world,
            client,
            cookies: Mutex::default(),
            csrf: String::new(),
        }
    }

    pub async fn sign_in(mut self, link: &str) -> Self {
        let landed = self.send(self.request(Method::POST, link)).await;
        self.csrf = captures(r#"name="csrf" content="([^"]+)""#, &landed.html)
            .concat()
            .concat();
        assert!(!self.csrf.is_empty(), "{}", landed.text());
        self
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let cookies = Vec::from_iter(
            self.cookies
                .lock()
                .iter()
                .map(|(name, value)| format!("{name}={value}")),
        );
        self.client
            .request(method, format!("{}{path}", self.world.url))
            .header("cookie", cookies.join("; "))
    }

    pub async fn send(&self, mut request: RequestBuilder) -> Seen {
        loop {
            let response = request.send().await.unwrap();
            for line in response.headers().get_all("set-cookie") {
                let cookie = cookie::Cookie::parse(line.to_str().unwrap()).unwrap();
                match cookie.value() {
                    "" => self.cookies.lock().remove(cookie.name()),
                    value => self
                        .cookies
                        .lock()
                        .insert(cookie.name().to_owned(), value.to_owned()),
                };
            }
            let status = response.status();
            let headers = response.headers().clone();
            let Some(next) = headers.get("location") else {
                let path = response.url()[url::Position::BeforePath..].to_owned();
                return Seen {
                    status,
                    path,
                    headers,
                    html: response.text().await.unwrap(),
                };
            };
            request = self.request(Method::GET, next.to_str().unwrap());
        }
    }

    pub async fn get(&self, path: &str) -> Seen {
        self.send(self.request(Method::GET, path)).await
    }

    pub async fn read(&self, path: &str) -> String {
        let seen = self.get(path).await;
        assert_eq!(seen.status, 200, "{path}: {}", seen.text());
        seen.text()
    }

    /// With the session's CSRF token, whether or not a page has such a form.
    pub async fn post(&self, path: &str, fields: &[(&str, &str)]) -> Seen {
        let request = self
            .request(Method::POST, path)
            .header("x-csrf-token", &self.csrf);
        let seen = self.send(request.form(fields)).await;
        self.world.settle().await;
        seen
    }

    pub async fn upload(&self, path: &str, fields: &[(&str, &str)], contents: &str) -> Seen {
        let request = self
            .request(Method::POST, path)
            .header("x-csrf-token", &self.csrf);
        self.send(request.query(fields).body(contents.to_owned()))
            .await
    }

    /// The first id that follows `prefix` in one of the page's addresses.
    pub async fn id_in(&self, path: &str, prefix: &str) -> String {
        let found = captures(
            &format!(r#""{prefix}([a-z]\d[a-z\d]{{8}})"#),
            &self.get(path).await.html,
        );
        found
            .first()
            .unwrap_or_else(|| panic!("{path} has no {prefix}"))
            .concat()
    }

    /// Fills in and sends the page's last form that is under or behind a button of this label.
    pub async fn try_submit(&self, path: &str, label: &str, changes: &[(&str, &str)]) -> Seen {
        self.submit_from(&self.get(path).await, label, changes)
            .await
    }

    /// The same, on a page that was opened earlier.
    pub async fn submit_from(&self, page: &Seen, label: &str, changes: &[(&str, &str)]) -> Seen {
        let path = &page.path;
        let forms =
            Regex::new(r#"(?s)(?:<h2>[^<]*</h2>)?<form[^>]* action="([^"]*)".*?</form>"#).unwrap();
        let is_it = |form: &&str| {
            [format!(">{label}</button>"), format!("<h2>{label}</h2>")]
                .iter()
                .any(|it| form.contains(it))
        };
        let form = forms
            .find_iter(&page.html)
            .map(|form| form.as_str())
            .filter(is_it)
            .last();
        let form = form.unwrap_or_else(|| panic!("{path} has no {label}: {}", page.text()));

        let mut fields = BTreeMap::new();
        for pattern in [
            r#"<input type="\w+" name="([^"]+)" value="([^"]*)""#,
            r#"<input type="checkbox" name="([^"]+)"( checked)?"#,
            r#"(?s)<textarea name="([^"]+)"[^>]*>(.*?)</textarea>"#,
            r#"<select name="([^"]+)"><option value="([^"]*)""#,
            r#"<select name="([^"]+)">(?:<option value="[^"]*">[^<]*</option>)*<option value="([^"]*)" selected"#,
        ] {
            fields.extend(
                captures(pattern, form)
                    .into_iter()
                    .map(|found| (found[0].clone(), found[1].clone())),
            );
        }
        for (name, value) in changes {
            *fields
                .get_mut(*name)
                .unwrap_or_else(|| panic!("{label} has no field {name}")) = (*value).to_owned();
        }
        let action = captures(r#" action="([^"]*)""#, form).concat().concat();
        let seen = self
            .send(self.request(Method::POST, &action).form(&fields))
            .await;
        self.world.settle().await;
        seen
    }

    /// The same, and returns the page that it leads to.
    pub async fn submit(&self, path: &str, label: &str, changes: &[(&str, &str)]) -> String {
        let seen = self.try_submit(path, label, changes).await;
        assert_eq!(seen.status, 200, "{label} on {path}: {}", seen.text());
        seen.text()
    }

    /// Every page of the console that links lead to from the first one, once for each path and kind
    /// of query.
    pub async fn crawl(&self) -> Vec<Seen> {
        let mut left = vec!["/".to_owned(), "/setup".to_owned()];
        let mut known = BTreeSet::new();
        let mut pages = Vec::new();
        while let Some(path) = left.pop() {
            let page = self.get(&path).await;
            let here = page.path.split('?').next().unwrap().to_owned();
            for link in captures(r#"<a [^>]*href="([/?][^"]*)""#, &page.html).concat() {
                let link = if link.starts_with('?') {
                    format!("{here}{link}")
                } else {
                    link
                };
                let kind = link.split('=').next().unwrap().to_owned();
                if route_of(&link).is_some() && known.insert(kind) {
                    left.push(link);
                }
            }
            pages.push(page);
        }
        pages
    }
}

/// The path, as [`all_routes`] has it, that an address falls under.
pub fn route_of(address: &str) -> Option<&'static str> {
    let given = Vec::from_iter(address.split('?').next().unwrap().split('/'));
    let fits = |path: &&str| {
        let wanted = Vec::from_iter(path.split('/'));
        wanted.len() == given.len()
            && wanted
                .iter()
                .zip(&given)
                .all(|(wanted, given)| wanted == given || *wanted == "{id}")
    };
    all_routes()
        .map(|route| route.path)
        .filter(fits)
        .min_by_key(|path| path.contains('{'))
}
