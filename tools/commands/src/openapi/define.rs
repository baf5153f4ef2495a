//! Makes a tool's definition of one operation.

use std::time::Duration;

use assent_base::{egress::GivenBy, text::clip};
use assent_gate::schema_fault;
use url::Url;

use super::{
    body,
    document::{Document, shown},
    operation::{MAX_PATH_BYTES, Operation},
    parameters::Inputs,
    server,
};
use crate::{
    definition::{Definition, Target},
    http::Request,
    named_value::NamedValue,
    template::Template,
};

const MAX_ABOUT_CHARS: usize = 200;
const MAX_DETAILS_CHARS: usize = 1000;

/// What all the tools of one import have in common.
pub struct Shared<'a> {
    pub document: &'a Document,
    pub import: &'a str,
    pub base: &'a Url,
    pub headers: &'a [NamedValue],
    pub timeout: Option<Duration>,
}

impl Operation<'_> {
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
            marked: Vec::new(),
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
