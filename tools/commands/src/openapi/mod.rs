//! Makes tools of the operations in an OpenAPI 3 or Swagger 2 document.
//!
//! - The document is outside input. It is read once, refers to nothing but itself, and cannot send
//!   calls to a host that the operator did not name or does not have in a file.
//! - An operation that cannot be imported is named, and costs no other.
//! - What references can make of a small document is bounded.

mod body;
mod define;
mod document;
mod names;
mod operation;
mod parameters;
mod schema;
mod server;
mod source;

use std::time::Duration;

use assent_base::{
    clock::Clock,
    error::{Error, Result},
};
use assent_gate::rule_check::{self, RuleProblem};
use define::Shared;
use document::Document;
use operation::Operation;
use serde::Serialize;
pub use source::Source;
use url::Url;
use wildmatch::WildMatch;

use crate::{
    draft::{check_timeout, read_headers},
    named_value::TypedValue,
    names::clean_import_name,
    tool_sets::{ImportOptions, ToolSet},
};

const MAX_TOOLS: usize = 2000;
const MAX_DEFINITIONS_MB: usize = 16;

/// What the operator asks to import.
pub struct ImportRequest {
    /// What the names of its tools start with.
    pub name: String,
    pub source: Source,
    /// Where the API is, in place of what the document says.
    pub base_url: Option<Url>,
    /// Sent with every call.
    pub headers: Vec<TypedValue>,
    /// Patterns of the operations' names. If there are any, only one that matches is imported.
    pub only: Vec<String>,
    pub except: Vec<String>,
    pub timeout: Option<Duration>,
}

/// What a document came to. Nothing is stored yet.
pub struct Imported {
    pub set: ToolSet,
    /// Where its calls go, with no user or password.
    pub base_url: Url,
    pub skipped: Vec<Skipped>,
    /// One for each pattern that fits no operation.
    pub warnings: Vec<String>,
}

/// An operation that could not be imported.
#[derive(Serialize)]
pub struct Skipped {
    pub operation: String,
    pub cause: String,
}

/// Reads the document, and makes a definition of each chosen operation.
pub async fn import(request: &ImportRequest, clock: &Clock) -> Result<Imported> {
    let name = clean_import_name(&request.name)?;
    let headers = read_headers(&request.headers)?;
    let timeout = check_timeout(request.timeout)?;
    let base_url = request.base_url.as_ref();
    let text = request
        .source
        .read(&request.headers, base_url, clock)
        .await?;
    let document = Document::parse(&text)?;
    let base = server::base_url(&document, &request.source, base_url)?;
    let (mut operations, mut skipped) = operation::list(&document, &name)?;
    let warnings = request.check_patterns(&operations)?;
    operations.retain(|operation| request.chooses(operation));
    let too_much = |limit: String| {
        Error::invalid(format!(
            "an import has at most {limit}; choose some operations with --only"
        ))
    };
    if operations.len() > MAX_TOOLS {
        return Err(too_much(format!("{MAX_TOOLS} tools")));
    }

    let shared = Shared {
        document: &document,
        import: &name,
        base: &base,
        headers: &headers,
        timeout,
    };
    let mut definitions = Vec::new();
    let mut bytes = 0;
    for operation in &operations {
        match operation.define(&shared) {
            Ok(definition) => {
                bytes += serde_json::to_vec(&definition)
                    .map_err(Error::unreadable)?
                    .len();
                definitions.push(definition);
            }
            Err(cause) => skipped.push(Skipped {
                operation: operation.name.clone(),
                cause,
            }),
        }
        if bytes > MAX_DEFINITIONS_MB << 20 {
            return Err(too_much(format!("{MAX_DEFINITIONS_MB} MB of definitions")));
        }
    }
    if definitions.is_empty() {
        let line = |it: &Skipped| format!("; {}: {}", it.operation, it.cause);
        let causes: String = skipped.iter().take(10).map(line).collect();
        return Err(Error::invalid(format!(
            "that would import no operation{causes}"
        )));
    }
    Ok(Imported {
        set: ToolSet {
            name,
            imported_from: Some(request.source.to_string()),
            import_options: Some(ImportOptions {
                source: request.source.in_full()?,
                base_url: request.base_url.clone(),
                only: request.only.clone(),
                except: request.except.clone(),
            }),
            definitions,
        },
        base_url: server::without_credentials(base),
        skipped,
        warnings,
    })
}

impl ImportRequest {
    fn chooses(&self, operation: &Operation<'_>) -> bool {
        let fits = |pattern: &String| {
            let pattern = WildMatch::new_case_insensitive(pattern.trim());
            operation.names().any(|name| pattern.matches(name))
        };
        (self.only.is_empty() || self.only.iter().any(fits)) && !self.except.iter().any(fits)
    }

    /// A warning for each pattern that fits no operation. Fails if one is a near miss.
    fn check_patterns(&self, operations: &[Operation<'_>]) -> Result<Vec<String>> {
        let names: Vec<_> = operations.iter().flat_map(Operation::names).collect();
        let patterns = self.only.iter().chain(&self.except);
        patterns
            .filter_map(|pattern| rule_check::of_pattern(pattern.trim(), &names))
            .map(RuleProblem::into_warning)
            .collect()
    }
}
