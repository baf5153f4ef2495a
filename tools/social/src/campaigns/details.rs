//! All that can be said of a campaign beside its name.

use assent_base::error::{Error, Result};
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{text, when};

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

impl Goal {
    /// In percent.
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
        let Self {
            description,
            color,
            start_date,
            end_date,
            client,
            project,
            tags,
            goals,
            ..
        } = self;
        for field in [
            description,
            &mut *color,
            &mut *start_date,
            &mut *end_date,
            client,
            project,
        ] {
            *field = field
                .as_deref()
                .map(text::tidy)
                .filter(|text| !text.is_empty());
            if field
                .as_ref()
                .is_some_and(|text| text.chars().count() > MAX_TEXT_CHARS)
            {
                return Err(Error::invalid(format!(
                    "each of a campaign's texts has {MAX_TEXT_CHARS} characters at most"
                )));
            }
        }
        if let Some(color) = color {
            let digits = color.trim_start_matches('#').to_lowercase();
            if !matches!(digits.len(), 3 | 6) || !digits.chars().all(|c| c.is_ascii_hexdigit()) {
                return Err(Error::invalid("color must be like #1a7f5a"));
            }
            *color = format!("#{digits}");
        }
        let day = |typed: &Option<String>| {
            typed
                .as_deref()
                .map(|typed| when::day(typed, now, zone))
                .transpose()
        };
        let start = day(start_date)?;
        let end = day(end_date)?;
        if start.zip(end).is_some_and(|(start, end)| end < start) {
            return Err(Error::invalid("the campaign would end before it starts"));
        }
        [*start_date, *end_date] = [start, end].map(|day| day.map(|day| day.to_string()));
        let named = tags
            .iter()
            .flatten()
            .map(|tag| text::tidy(tag))
            .filter(|tag| !tag.is_empty());
        *tags = Some(Vec::from_iter(named)).filter(|tags| !tags.is_empty());
        goals.take_if(|goals| goals.is_empty());
        if tags
            .iter()
            .flatten()
            .count()
            .max(goals.iter().flatten().count())
            > MAX_LIST
        {
            return Err(Error::invalid(format!(
                "a campaign has {MAX_LIST} tags and {MAX_LIST} goals at most"
            )));
        }
        Ok(())
    }

    /// Each value as a prompt shows it, the main ones first.
    pub fn shown(&self) -> [(&'static str, Option<String>); 9] {
        let day = |day: &Option<String>| {
            Some(
                day.as_ref()?
                    .parse::<Date>()
                    .ok()?
                    .strftime("%a %-d %b %Y")
                    .to_string(),
            )
        };
        let goal = |goal: &Goal| format!("{} {}", goal.target, goal.metric);
        [
            ("Starts", day(&self.start_date)),
            ("Ends", day(&self.end_date)),
            (
                "Goals",
                self.goals
                    .as_ref()
                    .map(|goals| Vec::from_iter(goals.iter().map(goal)).join(", ")),
            ),
            (
                "UTM tags",
                self.utm_enabled
                    .filter(|on| *on)
                    .map(|_| "added to links".to_owned()),
            ),
            ("About", self.description.clone()),
            ("Client", self.client.clone()),
            ("Project", self.project.clone()),
            ("Tags", self.tags.as_ref().map(|tags| tags.join(", "))),
            ("Colour", self.color.clone()),
        ]
    }
}
