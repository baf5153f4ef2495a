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

#[derive(Clone, Copy, PartialEq)]
pub enum Listing {
    All,
    /// Errors are built only for the first fault, and for each branch of an `anyOf` or `oneOf`.
    First,
}

pub struct TooCostly<'a> {
    /// The one at which the budget ran out.
    pub argument: Option<&'a str>,
}

pub fn check<'a>(
    schema: &'a Value,
    args: &'a Value,
    listing: Listing,
) -> Result<(), TooCostly<'a>> {
    let place = Place {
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
    .visit(schema, place)
}

struct Walk<'a> {
    root: &'a Value,
    left: usize,
}

/// A value in the arguments, and how the walk came to it.
#[derive(Clone, Copy)]
struct Place<'a> {
    value: &'a Value,
    argument: Option<&'a str>,
    path_bytes: usize,
    nesting: usize,
    listing: Listing,
}

impl<'a> Place<'a> {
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
    fn visit(&mut self, schema: &'a Value, place: Place<'a>) -> Result<(), TooCostly<'a>> {
        self.charge(schema, place)?;
        let place = Place {
            nesting: place.nesting + 1,
            ..place
        };
        match schema {
            _ if place.nesting > MAX_NESTING => Err(place.too_costly()),
            Value::Array(schemas) => schemas
                .iter()
                .try_for_each(|schema| self.visit(schema, place)),
            Value::Object(keywords) => keywords
                .keys()
                .try_for_each(|keyword| self.follow(keywords, keyword, place)),
            _ => Ok(()),
        }
    }

    /// Pays for the errors that this one schema could have at this place.
    fn charge(&mut self, schema: &Value, place: Place<'a>) -> Result<(), TooCostly<'a>> {
        let count = |list: &Value| list.as_array().map_or(0, Vec::len);
        let steps = match place.listing {
            Listing::First => 1,
            Listing::All => {
                let errors = 1 + count(&schema["required"]);
                errors * (ERROR_BYTES + place.path_bytes) / BYTES_PER_STEP + count(&schema["enum"])
            }
        };
        let keys = place.value.as_object().map_or(0, Map::len);
        self.left = self
            .left
            .checked_sub(steps + keys)
            .ok_or(place.too_costly())?;
        Ok(())
    }

    fn follow(
        &mut self,
        keywords: &'a Map<String, Value>,
        keyword: &str,
        place: Place<'a>,
    ) -> Result<(), TooCostly<'a>> {
        let inner = &keywords[keyword];
        let mut named = inner.as_object().into_iter().flat_map(Map::values);
        match keyword {
            "$ref" => {
                let target = inner
                    .as_str()
                    .and_then(|address| self.root.pointer(address.strip_prefix('#')?));
                self.visit(target.ok_or(place.too_costly())?, place)
            }
            // These change what a reference means, so the walk cannot tell where the validator
            // would go.
            "$dynamicRef" | "$recursiveRef" => Err(place.too_costly()),
            "$id" if place.nesting > 1 && inner.as_str().is_some_and(|id| !id.starts_with('#')) => {
                Err(place.too_costly())
            }
            "anyOf" | "oneOf" => self.visit(
                inner,
                Place {
                    listing: Listing::All,
                    ..place
                },
            ),
            "allOf" | "then" | "else" => self.visit(inner, place),
            "dependentSchemas" | "dependentRequired" | "dependencies" => {
                named.try_for_each(|schema| self.visit(schema, place))
            }
            "properties" => place.entries().try_for_each(|(key, entry)| {
                inner
                    .get(key)
                    .map_or(Ok(()), |schema| self.visit(schema, entry))
            }),
            "patternProperties" => named.try_for_each(|schema| {
                place
                    .entries()
                    .try_for_each(|(_, entry)| self.visit(schema, entry))
            }),
            "additionalProperties" | "unevaluatedProperties" | "propertyNames" => place
                .entries()
                .try_for_each(|(_, entry)| self.visit(inner, entry)),
            "items" | "prefixItems" | "additionalItems" | "unevaluatedItems" => {
                place.items().try_for_each(|item| self.visit(inner, item))
            }
            _ => Ok(()),
        }
    }
}
