//! Makes a tool's arguments of an operation's parameters.

use reqwest::header::HeaderName;
use serde_json::{Value, json};

use super::{
    document::{Document, items, shown},
    names::respell,
    operation::Operation,
    schema::{self, SchemaReader},
};
use crate::{
    argument::Argument,
    http::{Field, FieldStyle, is_managed_header},
    named_value::NamedValue,
    template::{Template, as_text},
};

pub const MAX_ARGUMENTS: usize = 300;
const MAX_NAME_CHARS: usize = 56;
const MAX_SENT_NAME_BYTES: usize = 256;
/// The formats say to ignore parameters of the first three names, and the last holds credentials.
const IGNORED_HEADERS: &[&str] = &["accept", "authorization", "content-type", "cookie"];

/// One operation's parameters, and the arguments that have been made of them so far.
pub struct Inputs<'a> {
    pub document: &'a Document,
    parameters: Vec<&'a Value>,
    arguments: Vec<PendingArgument<'a>>,
}

/// An argument whose schema is still the document's.
pub struct PendingArgument<'a> {
    pub name: String,
    /// Where it is sent: `path`, `query`, `header` or `body`.
    pub place: &'static str,
    pub schema: &'a Value,
    pub description: Option<&'a str>,
    pub is_required: bool,
}

impl<'a> Inputs<'a> {
    pub fn of(document: &'a Document, operation: &Operation<'a>) -> Result<Self, String> {
        let shared = items(&operation.path_item["parameters"]);
        let own = items(&operation.own["parameters"]);
        if shared.len() + own.len() > MAX_ARGUMENTS {
            return Err(too_many_arguments());
        }
        let mut parameters: Vec<&Value> = Vec::new();
        for parameter in shared.iter().chain(own) {
            let parameter = document.resolve(parameter)?;
            if name_of(parameter).len() > MAX_SENT_NAME_BYTES {
                return Err("a parameter's name is too long".to_owned());
            }
            if parameter["in"] == "cookie" && parameter["required"] == true {
                return Err(format!("it needs the cookie {}", shown(name_of(parameter))));
            }
            // An operation's own parameter overrides its path's.
            parameters.retain(|it| it["in"] != parameter["in"] || it["name"] != parameter["name"]);
            parameters.push(parameter);
        }
        Ok(Self {
            document,
            parameters,
            arguments: Vec::new(),
        })
    }

    pub fn sent_in(&self, place: &str) -> Vec<&'a Value> {
        let all = self.parameters.iter().copied();
        all.filter(|parameter| parameter["in"] == place).collect()
    }

    /// Returns the path's segments. A placeholder that no parameter declares takes text.
    pub fn read_path(&mut self, path: &str) -> Result<Vec<Template>, String> {
        let declared = self.sent_in("path");
        let mut segments = Vec::new();
        for mut rest in path.split('/').skip(1) {
            let mut segment = Template::default();
            while let Some((before, inside)) = rest.split_once('{')
                && let Some((name, after)) = inside.split_once('}')
            {
                let parameter = declared.iter().find(|it| name_of(it) == name);
                let parameter = parameter.copied().unwrap_or(&Value::Null);
                if let Some(style) = parameter["style"].as_str().filter(|it| *it != "simple") {
                    return Err(format!("its path has the style {}", shown(style)));
                }
                segment.push_text(before);
                segment.push_placeholder(&self.add(PendingArgument {
                    name: name.to_owned(),
                    is_required: true,
                    ..pending(parameter, "path")
                })?);
                rest = after;
            }
            segment.push_text(rest);
            segments.push(segment);
        }
        Ok(segments)
    }

    pub fn read_query(&mut self) -> Result<Vec<Field>, String> {
        let mut fields = Vec::new();
        for parameter in self.sent_in("query") {
            let argument = pending(parameter, "query");
            let is_object = self.document.resolve(argument.schema)?["type"] == "object";
            let is_plain = !is_object || parameter["style"] == "deepObject";
            if is_plain && parameter.get("content").is_none() {
                fields.push(self.add_field(parameter, "query")?);
            } else if argument.is_required {
                return Err(format!(
                    "its query needs {} as an object",
                    shown(&argument.name)
                ));
            }
        }
        Ok(fields)
    }

    /// The import's own headers, and then one for each parameter that they do not cover.
    pub fn read_headers(&mut self, given: &[NamedValue]) -> Result<Vec<NamedValue>, String> {
        let mut headers = given.to_vec();
        for parameter in self.sent_in("header") {
            let name = name_of(parameter);
            let is_taken = IGNORED_HEADERS.contains(&name.to_lowercase().as_str())
                || is_managed_header(name)
                || headers.iter().any(|it| it.name.eq_ignore_ascii_case(name));
            if is_taken {
                continue;
            }
            if HeaderName::from_bytes(name.as_bytes()).is_err() {
                return Err(format!("{} cannot name a header", shown(name)));
            }
            let mut value = Template::default();
            value.push_placeholder(&self.add(pending(parameter, "header"))?);
            headers.push(NamedValue {
                name: name.to_owned(),
                value,
                is_secret: false,
            });
        }
        Ok(headers)
    }

    /// For a parameter of a query or a form.
    pub fn add_field(
        &mut self,
        parameter: &'a Value,
        place: &'static str,
    ) -> Result<Field, String> {
        Ok(Field {
            name: name_of(parameter).to_owned(),
            argument: self.add(pending(parameter, place))?,
            style: style_of(self.document, parameter),
        })
    }

    /// Returns the name that the argument gets. One that is taken gets its place in front.
    pub fn add(&mut self, mut argument: PendingArgument<'a>) -> Result<String, String> {
        if self.arguments.len() == MAX_ARGUMENTS {
            return Err(too_many_arguments());
        }
        let mut wanted = respell(&argument.name);
        wanted.truncate(MAX_NAME_CHARS - argument.place.len());
        let place = argument.place;
        let numbered = (2..).map(|number| format!("{place}_{wanted}_{number}"));
        let mut names = [wanted.clone(), format!("{place}_{wanted}")]
            .into_iter()
            .chain(numbered);
        let is_free = |name: &String| {
            let mut taken = self.arguments.iter();
            !name.is_empty() && !taken.any(|it| it.name.eq_ignore_ascii_case(name))
        };
        argument.name = names.find(is_free).unwrap_or_default();
        let name = argument.name.clone();
        self.arguments.push(argument);
        Ok(name)
    }

    /// Those that are required come first, since values with no name fill them in order.
    pub fn into_arguments(mut self) -> Result<Vec<Argument>, String> {
        self.arguments.sort_by_key(|argument| !argument.is_required);
        let count = self.arguments.len();
        let finish = |pending: PendingArgument<'_>| {
            let schema = SchemaReader::for_one_of(count, self.document).read(pending.schema)?;
            let default = self.document.resolve(pending.schema)?.get("default");
            Ok(pending.finish(schema, default))
        };
        self.arguments.into_iter().map(finish).collect()
    }
}

impl PendingArgument<'_> {
    /// A server's default is only described, and left to the server. To send it could overwrite
    /// what a PATCH did not mention.
    fn finish(self, mut schema: Value, default: Option<&Value>) -> Argument {
        let is_one_word = matches!(self.place, "path" | "header");
        if is_one_word && !schema::is_scalar(&schema) {
            schema = json!({ "type": "string" });
        }
        let own = schema["description"].as_str();
        let mut words: Vec<_> = self
            .description
            .or(own)
            .map(schema::brief)
            .into_iter()
            .collect();
        let default = default.filter(|it| !it.is_object() && !it.is_array() && !it.is_null());
        words.extend(default.map(|it| format!("The server's default is {}.", shown(&as_text(it)))));
        if !words.is_empty() {
            schema["description"] = words.join(" ").into();
        }
        Argument {
            name: self.name,
            schema,
            is_required: self.is_required,
        }
    }
}

fn pending<'a>(parameter: &'a Value, place: &'static str) -> PendingArgument<'a> {
    PendingArgument {
        name: name_of(parameter).to_owned(),
        place,
        // In Swagger 2, a parameter is its own schema.
        schema: parameter.get("schema").unwrap_or(parameter),
        description: parameter["description"].as_str(),
        is_required: parameter["required"] == true,
    }
}

/// `declaration` is a parameter, or a form's encoding of one field.
pub fn style_of(document: &Document, declaration: &Value) -> FieldStyle {
    let style = if document.is_swagger {
        declaration["collectionFormat"].as_str().unwrap_or("csv")
    } else {
        declaration["style"].as_str().unwrap_or("form")
    };
    match (style, declaration["explode"].as_bool()) {
        ("deepObject", _) => FieldStyle::Indexed,
        ("multi", _) | (_, Some(true)) | ("form", None) => FieldStyle::Repeated,
        ("ssv" | "spaceDelimited", _) => FieldStyle::Joined(' '),
        ("pipes" | "pipeDelimited", _) => FieldStyle::Joined('|'),
        ("tsv", _) => FieldStyle::Joined('\t'),
        _ => FieldStyle::Joined(','),
    }
}

fn name_of(parameter: &Value) -> &str {
    parameter["name"].as_str().unwrap_or_default()
}

fn too_many_arguments() -> String {
    format!("it has over {MAX_ARGUMENTS} arguments")
}
