//! Whether the faults of some arguments can be listed cheaply.
//!
//! Deciding that arguments are wrong is cheap, and saying why may not be. The validator builds
//! every error before it returns one, each with a copy of its path, and under `anyOf` it builds
//! those of every branch. With a recursive schema their number multiplies at each level. So this
//! walks wherever the validator might, and gives up at a budget.

use serde_json::{Map, Value};

/// In steps of the walk. An error is charged a step for each [`BYTES_PER_STEP`] that it takes, so
/// this is about 8 MB.
const BUDGET: usize = 500_000;
const BYTES_PER_STEP: usize = 16;
/// What an error takes, besides its path.
const ERROR_BYTES: usize = 800;
/// References can form a circle that never reaches into the arguments.
const MAX_NESTING: usize = 256;

/// How many of a call's faults the validator is asked for.
#[derive(Clone, Copy, PartialEq)]
pub enum Listing {
    All,
    /// Errors are built only for the first fault, and for each branch of an `anyOf` or `oneOf`.
    First,
}

pub struct TooCostly<'a> {
    /// The argument at which the budget ran out.
    pub argument: Option<&'a str>,
}

/// Fails if listing the faults of `args` could cost more than the budget.
pub fn check<'a>(
    schema: &'a Value,
    args: &'a Value,
    listing: Listing,
) -> Result<(), TooCostly<'a>> {
    let position = Position {
        value: args,
        argument: None,
        path_bytes: 0,
        nesting: 0,
        listing,
    };
    Walk {
        root: schema,
        left: BUDGET,
    }
    .visit(schema, position)
}

struct Walk<'a> {
    root: &'a Value,
    left: usize,
}

/// A value in the arguments, and how the walk came to it.
#[derive(Clone, Copy)]
struct Position<'a> {
    value: &'a Value,
    argument: Option<&'a str>,
    path_bytes: usize,
    nesting: usize,
    listing: Listing,
}

impl<'a> Position<'a> {
    fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.value
            .as_object()
            .into_iter()
            .flatten()
            .map(move |(key, value)| {
                let argument = self.argument.or(Some(key));
                (
                    key.as_str(),
                    Self {
                        value,
                        argument,
                        path_bytes: self.path_bytes + key.len(),
                        ..self
                    },
                )
            })
    }

    fn items(self) -> impl Iterator<Item = Self> {
        self.value
            .as_array()
            .into_iter()
            .flatten()
            .map(move |value| Self { value, ..self })
    }

    fn too_costly(self) -> TooCostly<'a> {
        TooCostly {
            argument: self.argument,
        }
    }
}

impl<'a> Walk<'a> {
    fn visit(&mut self, schema: &'a Value, position: Position<'a>) -> Result<(), TooCostly<'a>> {
        self.charge(schema, position)?;
        let position = Position {
            nesting: position.nesting + 1,
            ..position
        };
        match schema {
            _ if position.nesting > MAX_NESTING => Err(position.too_costly()),
            Value::Array(schemas) => schemas
                .iter()
                .try_for_each(|schema| self.visit(schema, position)),
            Value::Object(keywords) => keywords
                .keys()
                .try_for_each(|keyword| self.follow(keywords, keyword, position)),
            _ => Ok(()),
        }
    }

    /// Pays for the errors that this one schema could have at this position.
    fn charge(&mut self, schema: &Value, position: Position<'a>) -> Result<(), TooCostly<'a>> {
        let count = |list: &Value| list.as_array().map_or(0, Vec::len);
        let steps = match position.listing {
            Listing::First => 1,
            Listing::All => {
                let errors = 1 + count(&schema["required"]);
                errors * (ERROR_BYTES + position.path_bytes) / BYTES_PER_STEP
                    + count(&schema["enum"])
            }
        };
        let keys = position.value.as_object().map_or(0, Map::len);
        self.left = self
            .left
            .checked_sub(steps + keys)
            .ok_or(position.too_costly())?;
        Ok(())
    }

    fn follow(
        &mut self,
        keywords: &'a Map<String, Value>,
        keyword: &str,
        position: Position<'a>,
    ) -> Result<(), TooCostly<'a>> {
        let inner = &keywords[keyword];
        let mut named = inner.as_object().into_iter().flat_map(Map::values);
        match keyword {
            "$ref" => {
                let target = inner
                    .as_str()
                    .and_then(|address| self.root.pointer(address.strip_prefix('#')?));
                self.visit(target.ok_or(position.too_costly())?, position)
            }
            // These change what a reference means, so the walk cannot tell where the validator
            // would go.
            "$dynamicRef" | "$recursiveRef" => Err(position.too_costly()),
            "$id"
                if position.nesting > 1
                    && inner.as_str().is_some_and(|id| !id.starts_with('#')) =>
            {
                Err(position.too_costly())
            }
            "anyOf" | "oneOf" => self.visit(
                inner,
                Position {
                    listing: Listing::All,
                    ..position
                },
            ),
            "allOf" | "then" | "else" => self.visit(inner, position),
            "dependentSchemas" | "dependentRequired" | "dependencies" => {
                named.try_for_each(|schema| self.visit(schema, position))
            }
            "properties" => position.entries().try_for_each(|(key, entry)| {
                inner
                    .get(key)
                    .map_or(Ok(()), |schema| self.visit(schema, entry))
            }),
            "patternProperties" => named.try_for_each(|schema| {
                position
                    .entries()
                    .try_for_each(|(_, entry)| self.visit(schema, entry))
            }),
            "additionalProperties" | "unevaluatedProperties" | "propertyNames" => position
                .entries()
                .try_for_each(|(_, entry)| self.visit(inner, entry)),
            "items" | "prefixItems" | "additionalItems" | "unevaluatedItems" => position
                .items()
                .try_for_each(|item| self.visit(inner, item)),
            _ => Ok(()),
        }
    }
}
