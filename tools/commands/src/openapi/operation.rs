//! Lists a document's operations, and names them.

use assent_base::{
    error::{Error, Result},
    text::clip,
};
use serde_json::Value;

use super::{
    Skipped,
    document::{Document, shown},
    names::{make_unique, respell},
};
use crate::names::MAX_TOOL_NAME_CHARS;

/// Not TRACE, whose answer is the request's own headers.
const METHODS: &[&str] = &["get", "head", "post", "put", "patch", "delete", "options"];
const MAX_OPERATIONS: usize = 50_000;
pub const MAX_PATH_BYTES: usize = 2048;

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

    /// `METHOD path`.
    pub fn route(&self) -> String {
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
}
