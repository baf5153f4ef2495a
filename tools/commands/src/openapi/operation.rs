//! Lists a document's operations, and makes a definition of one.

use std::time::Duration;

use assent_base::{
    egress::GivenBy,
    error::{Error, Result},
    text::clip,
};
use assent_gate::schema_fault;
use serde_json::Value;
use url::Url;

use super::{
    Skipped, body,
    document::{Document, shown},
    names::{make_unique, respell},
    parameters::Inputs,
    server,
};
use crate::{
    definition::{Definition, Target},
    http::Request,
    named_value::NamedValue,
    names::MAX_TOOL_NAME_CHARS,
    template::Template,
};

/// Not TRACE, whose answer is the request's own headers.
const METHODS: &[&str] = &["get", "head", "post", "put", "patch", "delete", "options"];
const MAX_OPERATIONS: usize = 50_000;
const MAX_PATH_BYTES: usize = 2048;
const MAX_ABOUT_CHARS: usize = 200;
const MAX_DETAILS_CHARS: usize = 1000;

/// One method on one path.
pub struct Operation<'a> {
    /// The end of its tool's name.
    pub name: String,
    /// In upper case.
    pub method: String,
    pub path: &'a str,
    /// What all the methods of its path share.
    pub path_item: &'a Value,
    pub own: &'a Value,
}

/// What all the tools of one import have in common.
pub struct Shared<'a> {
    pub document: &'a Document,
    pub import: &'a str,
    pub base: &'a Url,
    pub headers: &'a [NamedValue],
    pub timeout: Option<Duration>,
}

/// The operations, and the paths that cannot be read.
pub fn list<'a>(
    document: &'a Document,
    import: &str,
) -> Result<(Vec<Operation<'a>>, Vec<Skipped>)> {
    let mut operations = Vec::new();
    let mut skipped = Vec::new();
    let paths = document.root["paths"].as_object().into_iter().flatten();
    for (path, path_item) in paths.filter(|(path, _)| !path.starts_with("x-")) {
        let mut skip = |operation, cause| skipped.push(Skipped { operation, cause });
        let path_item = match document.resolve(path_item) {
            Ok(path_item) => path_item,
            Err(cause) => {
                skip(shown(path), cause);
                continue;
            }
        };
        if path_item.get("trace").is_some() {
            let cause = "TRACE would answer with the import's own headers".to_owned();
            skip(format!("TRACE {}", shown(path)), cause);
        }
        for method in METHODS {
            operations.extend(path_item.get(method).map(|own| Operation {
                name: String::new(),
                method: method.to_uppercase(),
                path,
                path_item,
                own,
            }));
        }
        if operations.len() > MAX_OPERATIONS {
            return Err(Error::invalid(format!(
                "the document has over {MAX_OPERATIONS} operations"
            )));
        }
    }
    let wanted = operations.iter().map(|it| (it.wanted_name(), it.route()));
    let names = make_unique(
        wanted.collect(),
        MAX_TOOL_NAME_CHARS - import.len() - "__".len(),
    );
    for (operation, name) in operations.iter_mut().zip(names) {
        operation.name = name;
    }
    Ok((operations, skipped))
}

impl Operation<'_> {
    /// What a pattern may call it: its name, and its id as the document spells that.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.name.as_str()).chain(self.own["operationId"].as_str())
    }

    pub fn is_read(&self) -> bool {
        matches!(self.method.as_str(), "GET" | "HEAD")
    }

    /// Fails with the cause if a call of it could not be made as the document describes.
    pub fn define(&self, shared: &Shared<'_>) -> Result<Definition, String> {
        if !self.path.starts_with('/') || self.path.len() > MAX_PATH_BYTES {
            return Err(format!("{} is no path", shown(self.path)));
        }
        let servers = self
            .own
            .get("servers")
            .unwrap_or(&self.path_item["servers"]);
        let base = server::base_of_operation(shared.document, shared.base, servers)?;
        let address = self.path.split('#').next().unwrap_or_default();
        let (path, query) = address.split_once('?').unwrap_or((address, ""));
        if query.contains('{') {
            return Err("its path has a query with placeholders".to_owned());
        }

        let mut inputs = Inputs::of(shared.document, self)?;
        let path = inputs.read_path(path)?;
        let query_fields = inputs.read_query()?;
        let headers = inputs.read_headers(shared.headers)?;
        let mut request = Request {
            method: self.method.clone(),
            base,
            given_by: GivenBy::Operator,
            path,
            query: Template::literal(query),
            query_fields,
            headers,
            body: None,
        };
        body::add_to(&mut request, self, &mut inputs)?;
        let (about, details) = self.words();
        let definition = Definition {
            name: format!("{}__{}", shared.import, self.name),
            about,
            details,
            is_read_only: self.is_read(),
            timeout: shared.timeout,
            arguments: inputs.into_arguments()?,
            target: Target::Http(request),
            preview: None,
        };
        match schema_fault(&definition.schema()) {
            Some(cause) => Err(format!("its schema is unusable: {cause}")),
            None => Ok(definition),
        }
    }

    fn route(&self) -> String {
        format!("{} {}", self.method, clip(self.path, MAX_PATH_BYTES))
    }

    fn wanted_name(&self) -> String {
        let id = respell(self.own["operationId"].as_str().unwrap_or_default());
        if id.is_empty() {
            respell(&self.route().to_lowercase())
        } else {
            id
        }
    }

    /// Its line for a prompt, and what else a model is told.
    fn words(&self) -> (Option<String>, Option<String>) {
        let text = |key: &str| {
            let text = self.own[key].as_str().map(str::trim);
            text.filter(|text| !text.is_empty())
        };
        let first_line = text("summary")
            .or(text("description"))
            .and_then(|it| it.lines().next());
        let about = first_line.map(|line| clip(line.trim(), MAX_ABOUT_CHARS));
        let description = text("description").filter(|it| Some(*it) != about.as_deref());
        let mut details = self.route();
        if self.own["deprecated"] == true {
            details.push_str(" (deprecated)");
        }
        if let Some(description) = description {
            details.push('\n');
            details.push_str(&clip(description, MAX_DETAILS_CHARS));
        }
        (about, Some(details))
    }
}
