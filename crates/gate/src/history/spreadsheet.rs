//! An action as one row of a spreadsheet.

use assent_base::text::visible;
use assent_core::audit::Exported;
use serde_json::Value;

use super::row::{ActionRow, StepRow};

impl Exported for ActionRow {
    const COLUMNS: &'static [&'static str] = &[
        "id",
        "at",
        "requester",
        "proposed_by",
        "where",
        "words",
        "tool",
        "arguments",
        "confirmation",
        "standing_yes",
        "approved_by",
        "declined_by",
        "outcome",
        "ended_at",
        "details",
        "withheld",
        "entry",
    ];

    /// Hidden characters are spelt out, as they were in its prompt.
    fn cells(&self) -> Vec<String> {
        let or_empty = |text: &Option<String>| text.clone().unwrap_or_default();
        let tools: Vec<_> = self.steps.iter().map(|step| step.tool.as_str()).collect();
        let cells = [
            self.id.to_string(),
            self.at.clone(),
            or_empty(&self.requester),
            or_empty(&self.proposed_by),
            self.place.clone(),
            or_empty(&self.words),
            tools.join(", "),
            self.arguments(),
            or_empty(&self.confirmation.map(|it| it.to_string())),
            or_empty(&self.standing_yes),
            self.approved_by.join(", "),
            or_empty(&self.declined_by),
            self.outcome.to_string(),
            or_empty(&self.ended_at),
            self.details(),
            self.withheld.to_string(),
            self.entry.to_string(),
        ];
        cells.iter().map(|cell| visible(cell)).collect()
    }
}

impl ActionRow {
    /// One step's as a JSON object, and a plan's as an array of those.
    fn arguments(&self) -> String {
        match &self.steps[..] {
            _ if self.withheld => String::new(),
            [only] => only.args.to_string(),
            plan => Value::from_iter(plan.iter().map(|step| step.args.clone())).to_string(),
        }
    }

    /// Why it ended, and what became of each step.
    fn details(&self) -> String {
        let mut lines = Vec::from_iter(self.reason.clone());
        match &self.steps[..] {
            [only] => lines.extend(only.note.clone()),
            plan => lines.extend((1..).zip(plan).filter_map(step_line)),
        }
        lines.join("\n")
    }
}

fn step_line((number, step): (usize, &StepRow)) -> Option<String> {
    let outcome = step.outcome.as_ref()?;
    Some(match &step.note {
        Some(note) => format!("Step {number} {outcome}: {note}"),
        None => format!("Step {number} {outcome}"),
    })
}
