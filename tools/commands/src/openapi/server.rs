//! Decides where an import's calls go.

use assent_base::{
    egress::{self, GivenBy},
    error::{Error, Result},
};
use serde_json::Value;
use url::Url;

use super::{
    document::{Document, items, shown},
    source::Source,
};
use crate::template::as_text;

const MAX_SERVERS: usize = 100;
const MAX_VARIABLES: usize = 16;
const MAX_ADDRESS_BYTES: usize = 2048;

/// The address that each operation's path follows.
pub fn base_url(document: &Document, source: &Source, given: Option<&Url>) -> Result<Url> {
    let declared = declared(document, source);
    let mut base = match (given, source) {
        (Some(given), _) => beside_given(given, &declared[0]),
        (None, Source::File(_)) => from_file(&declared[0])?,
        (None, Source::Address(address)) => on_same_origin(address, &declared)?,
    };
    egress::client_for(&base, GivenBy::Operator).map_err(Error::invalid)?;
    if base.query().is_some() {
        return Err(Error::invalid(
            "the API's address cannot have a query; give its key with --header",
        ));
    }
    base.set_fragment(None);
    Ok(base)
}

/// The base of an operation that has `servers` of its own. Its origin must be that of the rest.
pub fn base_of_operation(document: &Document, base: &Url, servers: &Value) -> Result<Url, String> {
    let first_of = |servers: &Value| items(servers).first().map(address_of);
    let own = first_of(servers);
    let Some(own) = own.filter(|own| Some(own) != first_of(&document.root["servers"]).as_ref())
    else {
        return Ok(base.clone());
    };
    let joined = base
        .join(&own)
        .ok()
        .filter(|it| it.origin() == base.origin());
    joined.ok_or_else(|| format!("it is on another server, {}", shown(&own)))
}

pub fn without_credentials(mut url: Url) -> Url {
    // These fail only for an address that can have neither.
    let _ = url.set_username("");
    let _ = url.set_password(None);
    url
}

/// The document's addresses, which may be relative. There is always one.
fn declared(document: &Document, source: &Source) -> Vec<String> {
    let root = &document.root;
    if document.is_swagger {
        return swagger_addresses(root, source);
    }
    match items(&root["servers"]) {
        [] => vec!["/".to_owned()],
        servers => servers.iter().take(MAX_SERVERS).map(address_of).collect(),
    }
}

fn swagger_addresses(root: &Value, source: &Source) -> Vec<String> {
    let path = root["basePath"].as_str().unwrap_or_default();
    let path = format!("/{}", path.trim_start_matches('/'));
    let Some(host) = root["host"].as_str().filter(|host| !host.is_empty()) else {
        return vec![path];
    };
    let has = |scheme: &str| items(&root["schemes"]).iter().any(|it| it == scheme);
    let schemes = match (has("https"), has("http"), source) {
        (true, true, _) => vec!["https", "http"],
        (false, true, _) => vec!["http"],
        (false, false, Source::Address(address)) => vec![address.scheme()],
        _ => vec!["https"],
    };
    let address = |scheme| format!("{scheme}://{host}{path}");
    schemes.into_iter().map(address).collect()
}

/// With its variables at their defaults.
fn address_of(server: &Value) -> String {
    let mut address = server["url"].as_str().unwrap_or("/").trim().to_owned();
    let variables = server["variables"].as_object().into_iter().flatten();
    for (name, variable) in variables.take(MAX_VARIABLES) {
        let default = as_text(&variable["default"]);
        if address.len().max(default.len()) <= MAX_ADDRESS_BYTES {
            address = address.replace(&format!("{{{name}}}"), &default);
        }
    }
    address
}

/// A bare origin takes the path of a document that gives only a path.
fn beside_given(given: &Url, declared: &str) -> Url {
    let joined = given.join(declared).ok();
    let is_relative = Url::parse(declared).is_err() && !declared.starts_with("//");
    let joined = joined.filter(|it| is_relative && it.origin() == given.origin());
    joined
        .filter(|_| given.path() == "/" && given.query().is_none())
        .unwrap_or_else(|| given.clone())
}

fn from_file(declared: &str) -> Result<Url> {
    let parsed = Url::parse(declared)
        .ok()
        .filter(|_| !declared.contains('{'));
    parsed.ok_or_else(|| {
        Error::invalid(format!(
            "the document gives “{}” as the API's address; say where that is with --base-url",
            shown(declared)
        ))
    })
}

/// A document that was fetched may say anything, and the operator has not seen it.
fn on_same_origin(address: &Url, declared: &[String]) -> Result<Url> {
    let mut address = address.clone();
    address.set_query(None);
    let mut joined = declared.iter().filter_map(|it| address.join(it).ok());
    joined
        .find(|base| base.origin() == address.origin())
        .ok_or_else(|| {
            let elsewhere = shown(&declared[0]);
            Error::invalid(format!(
                "the document says that the API is at {elsewhere}, which is not where it came \
                 from. If calls and their headers should go there, add --base-url {elsewhere}"
            ))
        })
}
