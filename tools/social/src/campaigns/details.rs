//! A campaign's dates, goals and other details. These types are also tools' arguments, so their doc
//! comments are sent to the model.

use assent_base::error::{Error, Result};
use assent_core::{catalogue::Phrase, spell};
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{say, text, when};

const MAX_TEXT_CHARS: usize = 2000;
const MAX_LIST: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CampaignDetails {
    pub description: Option<String>,
    /// #rrggbb
    pub color: Option<String>,
    /// YYYY-MM-DD
    pub start_date: Option<String>,
    pub end_date: Option<String>,
    /// Add UTM tags to its posts' links
    pub utm_enabled: Option<bool>,
    pub client: Option<String>,
    pub project: Option<String>,
    pub tags: Option<Vec<String>>,
    pub goals: Option<Vec<Goal>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Goal {
    /// No channel reports impressions
    pub metric: GoalMetric,
    pub target: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum GoalMetric {
    Impressions,
    Likes,
    Comments,
    Posts,
}

impl GoalMetric {
    /// Whether it can be counted. A goal for one that cannot is kept, and says so.
    pub fn is_measured(self) -> bool {
        self != Self::Impressions
    }
}

impl Goal {
    /// How much of the target `current` is, in whole percent from 0 to 100.
    pub fn progress(self, current: i64) -> i64 {
        match i64::from(self.target) {
            0 => 0,
            target => ((200 * current.min(target) + target) / (2 * target)).max(0),
        }
    }
}

impl CampaignDetails {
    /// Checks each value, and gives it its one stored form.
    pub fn tidy(&mut self, now: Timestamp, zone: &TimeZone) -> Result<()> {
        let texts = [
            &mut self.description,
            &mut self.color,
            &mut self.start_date,
            &mut self.end_date,
            &mut self.client,
            &mut self.project,
        ];
        for field in texts {
            tidy_text(field)?;
        }
        if let Some(color) = &mut self.color {
            *color = hex_color(color)?;
        }

        let day = |typed: Option<&str>| typed.map(|typed| when::day(typed, now, zone)).transpose();
        let start = day(self.start_date.as_deref())?;
        let end = day(self.end_date.as_deref())?;
        if start.zip(end).is_some_and(|(start, end)| end < start) {
            return Err(Error::invalid("the campaign would end before it starts"));
        }
        self.start_date = start.map(|day| day.to_string());
        self.end_date = end.map(|day| day.to_string());

        let tags: Vec<_> = self
            .tags
            .iter()
            .flatten()
            .map(|tag| text::tidy(tag))
            .filter(|tag| !tag.is_empty())
            .collect();
        let goal_count = self.goals.as_ref().map_or(0, Vec::len);
        if tags.len() > MAX_LIST || goal_count > MAX_LIST {
            return Err(Error::invalid(format!(
                "a campaign has {MAX_LIST} tags and {MAX_LIST} goals at most"
            )));
        }
        self.tags = (!tags.is_empty()).then_some(tags);
        self.goals.take_if(|goals| goals.is_empty());
        Ok(())
    }

    /// Each label and value as a prompt shows them, the main ones first.
    pub fn shown(&self) -> [(Phrase, Option<String>); 9] {
        let goals = self.goals.as_deref().map(goals_in_words);
        let utm_tags = (self.utm_enabled == Some(true)).then(|| say::added_to_links().to_string());
        let tags = self.tags.as_ref().map(|tags| tags.join(", "));
        [
            (
                say::label_starts(),
                day_in_words(self.start_date.as_deref()),
            ),
            (say::label_ends(), day_in_words(self.end_date.as_deref())),
            (say::label_goals(), goals),
            (say::label_utm_tags(), utm_tags),
            (say::label_about(), self.description.clone()),
            (say::label_client(), self.client.clone()),
            (say::label_project(), self.project.clone()),
            (say::label_tags(), tags),
            (say::label_colour(), self.color.clone()),
        ]
    }
}

/// Trims a text, and clears it if nothing is left.
fn tidy_text(field: &mut Option<String>) -> Result<()> {
    let tidied = text::tidy(field.as_deref().unwrap_or_default());
    if tidied.chars().count() > MAX_TEXT_CHARS {
        return Err(Error::invalid(format!(
            "each of a campaign's texts has {MAX_TEXT_CHARS} characters at most"
        )));
    }
    *field = (!tidied.is_empty()).then_some(tidied);
    Ok(())
}

fn hex_color(typed: &str) -> Result<String> {
    let digits = typed.trim_start_matches('#').to_lowercase();
    if !matches!(digits.len(), 3 | 6) || !digits.chars().all(|c| c.is_ascii_hexdigit()) {
        return Err(Error::invalid("color must be like #1a7f5a"));
    }
    Ok(format!("#{digits}"))
}

fn day_in_words(stored: Option<&str>) -> Option<String> {
    let day: Date = stored?.parse().ok()?;
    Some(spell::day(day).into())
}

fn goals_in_words(goals: &[Goal]) -> String {
    let each: Vec<_> = goals
        .iter()
        .map(|goal| {
            if goal.metric.is_measured() {
                say::goal(goal.target, &goal.metric)
            } else {
                say::unmeasured_goal(goal.target, &goal.metric)
            }
        })
        .collect();
    spell::list(&each).into()
}
