//! Forms: in a page, behind a button in a dialog, or as a button alone.

use askama::Template;
use assent_adapter::Setting;
use serde::Serialize;

use super::{
    fingerprint::{SHOWN, fingerprint},
    parts::Html,
};
use crate::http::advice::{for_page, label_of};
pub use crate::http::capital::capital;

const WORK_NAMED: usize = 10;

/// A form under construction. [`inline`](Self::inline), [`button`](Self::button),
/// [`dialog`](Self::dialog) and [`confirm`](Self::confirm) each draw it in one of those shapes.
#[derive(Template)]
#[template(path = "console/form.html")]
pub struct Form {
    action: String,
    /// `None` for a form that only looks something up.
    csrf: Option<String>,
    hidden: Vec<(&'static str, String)>,
    about: Html,
    fields: Vec<Field>,
    /// The fields that are folded away under "More options".
    more: Vec<Field>,
    submit: String,
    /// The label of the button that opens it, if it is in a dialog.
    opener: Option<String>,
    layout: &'static str,
    look: &'static str,
    approves: bool,
}

/// One labelled control of a [`Form`].
pub struct Field {
    name: String,
    label: String,
    control: Control,
    value: String,
    hint: String,
    required: bool,
}

enum Control {
    /// An `<input>` of this type.
    Input(&'static str),
    Area,
    Checkbox,
    /// Values and their labels.
    Select(Vec<(String, String)>),
    /// Controls that bring their own labels.
    #[cfg_attr(not(feature = "social"), expect(dead_code))]
    Markup(Html),
}

impl Form {
    pub(super) fn new(action: impl ToString, csrf: Option<&str>) -> Self {
        Self {
            action: action.to_string(),
            csrf: csrf.map(str::to_owned),
            hidden: Vec::new(),
            about: Html::default(),
            fields: Vec::new(),
            more: Vec::new(),
            submit: String::new(),
            opener: None,
            layout: "fields",
            look: "",
            approves: false,
        }
    }

    pub fn hidden(mut self, name: &'static str, value: impl ToString) -> Self {
        self.hidden.push((name, value.to_string()));
        self
    }

    /// Records what the form was filled in from, for
    /// [`require_unchanged`](super::request::PageRequest::require_unchanged).
    pub fn showing(self, state: &impl Serialize) -> Self {
        self.hidden(SHOWN, fingerprint(state))
    }

    /// Sets the explanation above the fields.
    pub fn about(self, about: Html) -> Self {
        Self { about, ..self }
    }

    pub fn fields(mut self, fields: impl IntoIterator<Item = Field>) -> Self {
        self.fields.extend(fields);
        self
    }

    /// Adds fields that are folded away under "More options".
    pub fn more(mut self, fields: impl IntoIterator<Item = Field>) -> Self {
        self.more.extend(fields);
        self
    }

    /// Marks the form as the main thing to do on its page.
    pub fn primary(self) -> Self {
        Self {
            look: "primary",
            ..self
        }
    }

    /// Marks the form as one whose button is a YES. Enter in a field does not press that button, and
    /// nor does a click just after it has appeared.
    pub fn approves(self) -> Self {
        Self {
            approves: true,
            ..self
        }
    }

    /// Draws the form in the page.
    pub fn inline(self, submit: &str) -> Html {
        Html::of(&Self {
            submit: submit.to_owned(),
            ..self.primary()
        })
    }

    /// Draws the form on one line, as a button after any fields.
    pub fn button(self, label: &str) -> Html {
        Html::of(&Self {
            submit: label.to_owned(),
            layout: "row",
            ..self
        })
    }

    /// Draws a button labelled `opener`, which opens the form in a dialog.
    pub fn dialog(self, opener: &str, submit: &str) -> Html {
        Html::of(&Self {
            submit: submit.to_owned(),
            opener: Some(opener.to_owned()),
            ..self
        })
    }

    /// Draws a dialog that asks before something that is hard to take back. `consequence` may quote
    /// anyone.
    pub fn confirm(self, label: &str, consequence: impl Into<Html>) -> Html {
        Self {
            look: "danger",
            ..self.about(super::parts::prose(consequence))
        }
        .dialog(label, label)
    }

    /// Like [`confirm`](Self::confirm), and also names the work that waits on the thing.
    pub fn confirm_removal(self, consequence: String, waiting: &[String]) -> Html {
        let mut words = consequence;
        if !waiting.is_empty() {
            let named = waiting[..waiting.len().min(WORK_NAMED)].join("; ");
            let more = if waiting.len() > WORK_NAMED {
                "; and more"
            } else {
                ""
            };
            words = format!(
                "{words} This work waits on it ({}), and may end: {named}{more}.",
                waiting.len()
            );
        }
        self.confirm("Remove", words)
    }

    fn submit_look(&self) -> &'static str {
        if self.look.is_empty() && self.opener.is_some() {
            "primary"
        } else {
            self.look
        }
    }
}

impl Field {
    fn new(name: &str, label: &str, control: Control) -> Self {
        let name = name.to_owned();
        let label = label.to_owned();
        Self {
            name,
            label,
            control,
            value: String::new(),
            hint: String::new(),
            required: false,
        }
    }

    pub fn text(name: &str, label: &str) -> Self {
        Self::typed("text", name, label)
    }

    /// An `<input>` whose `type` is `kind`.
    pub fn typed(kind: &'static str, name: &str, label: &str) -> Self {
        Self::new(name, label, Control::Input(kind))
    }

    /// A field that is drawn already, with its labels.
    #[cfg(feature = "social")]
    pub fn markup(drawn: Html) -> Self {
        Self::new("", "", Control::Markup(drawn))
    }

    pub fn area(name: &str, label: &str) -> Self {
        Self::new(name, label, Control::Area)
    }

    pub fn checkbox(name: &str, label: &str, checked: bool) -> Self {
        Self::new(name, label, Control::Checkbox).value(if checked { "on" } else { "" })
    }

    pub fn select<V: ToString, L: ToString>(
        name: &str,
        label: &str,
        of: impl IntoIterator<Item = (V, L)>,
    ) -> Self {
        let options = of
            .into_iter()
            .map(|(value, label)| (value.to_string(), label.to_string()));
        Self::new(name, label, Control::Select(options.collect()))
    }

    /// A select whose values are their own labels.
    pub fn one_of<V: ToString>(
        name: &str,
        label: &str,
        values: impl IntoIterator<Item = V>,
    ) -> Self {
        Self::select(
            name,
            label,
            values.into_iter().map(|value| (value.to_string(), value)),
        )
    }

    /// A credential, which [`Input::settings`](super::input::Input::settings) reads back. It never
    /// has a value.
    pub fn setting(Setting { key, about, secret }: &Setting) -> Self {
        let label = label_of(key);
        Self::typed(
            if *secret { "password" } else { "text" },
            &format!("set.{key}"),
            &label,
        )
        .hint(capital(&for_page(about)))
    }

    /// Adds a first choice, which stands for none.
    pub fn or_none(mut self, label: &str) -> Self {
        if let Control::Select(options) = &mut self.control {
            options.insert(0, (String::new(), label.to_owned()));
        }
        self
    }

    pub fn value(self, value: impl ToString) -> Self {
        Self {
            value: value.to_string(),
            ..self
        }
    }

    /// Sets the value if there is one.
    pub fn maybe(self, value: Option<impl ToString>) -> Self {
        self.value(value.map(|value| value.to_string()).unwrap_or_default())
    }

    pub fn hint(self, hint: impl ToString) -> Self {
        Self {
            hint: hint.to_string().replace('`', ""),
            ..self
        }
    }

    pub fn required(self) -> Self {
        Self {
            required: true,
            ..self
        }
    }

    fn holds(&self, value: &str) -> bool {
        self.value == value
    }
}
