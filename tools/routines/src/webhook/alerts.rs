//! Alertmanager's notifications, and Grafana's, which have the same form and a few more fields.

use std::{collections::BTreeMap, time::Duration};

use assent_base::error::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::event::{self, Alert, Event};
use crate::say;

/// The labels that say where an alert fires, best first.
const PLACE_LABELS: [&str; 6] = ["instance", "pod", "host", "node", "service", "job"];
const SUMMARY_ANNOTATIONS: [&str; 3] = ["summary", "description", "message"];
const LISTED_ALERTS: usize = 10;

#[derive(Deserialize)]
struct Notification {
    alerts: Vec<WireAlert>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct WireAlert {
    status: AlertStatus,
    labels: BTreeMap<String, String>,
    annotations: Option<BTreeMap<String, String>>,
    starts_at: Option<Timestamp>,
    #[serde(skip_serializing)]
    ends_at: Option<Timestamp>,
    #[serde(rename = "generatorURL")]
    generator_url: Option<String>,
    /// Grafana's readings of the rule's queries.
    #[serde(skip_serializing_if = "Option::is_none")]
    value_string: Option<String>,
}

#[derive(PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum AlertStatus {
    Firing,
    Resolved,
}

pub fn read(body: &str) -> Result<Vec<Alert>> {
    let notification: Notification = event::parse(body)?;
    Ok(notification.alerts.iter().map(WireAlert::read).collect())
}

impl WireAlert {
    fn read(&self) -> Alert {
        let rule = self.labels.get("alertname").cloned();
        let rule = rule.unwrap_or_else(|| say::unnamed_alert().into());
        let name = match first_of(&self.labels, &PLACE_LABELS) {
            Some(place) => say::alert_on(&rule, &place).into(),
            None => rule,
        };
        let annotations = self.annotations.as_ref();
        Alert {
            // An alert is its labels. With its start, a new firing is told from an old one even
            // where resolutions are not sent.
            key: json!([self.labels, self.starts_at]).to_string(),
            is_resolved: self.status == AlertStatus::Resolved,
            name: event::line(&name),
            summary: annotations.and_then(|all| first_of(all, &SUMMARY_ANNOTATIONS)),
            link: self.generator_url.clone().filter(|url| !url.is_empty()),
            lasted: self.lasted(),
            data: json!(self),
        }
    }

    fn lasted(&self) -> Option<Duration> {
        let lasted = self.starts_at?.duration_until(self.ends_at?);
        lasted.try_into().ok()
    }
}

fn first_of(values: &BTreeMap<String, String>, keys: &[&str]) -> Option<String> {
    let mut found = keys.iter().filter_map(|key| values.get(*key));
    found.find(|value| !value.trim().is_empty()).cloned()
}

/// The one event for the alerts that a notification is the first to tell of.
pub fn firing(alerts: &[Alert]) -> Option<Event> {
    let (first, others) = alerts.split_first()?;
    let mut details: Vec<_> = others.iter().take(LISTED_ALERTS).map(in_words).collect();
    if others.len() > LISTED_ALERTS {
        details.push(say::and_more(others.len() - LISTED_ALERTS).into());
    }
    details.extend(first.link.clone());
    let data: Vec<_> = alerts.iter().map(|alert| &alert.data).collect();
    Some(Event {
        headline: headline(first),
        details,
        data: Some(json!({ "alerts": data }).to_string()),
    })
}

pub fn headline(alert: &Alert) -> String {
    event::line(&say::firing(&in_words(alert)).to_string())
}

fn in_words(alert: &Alert) -> String {
    match &alert.summary {
        Some(summary) => format!("{}: {summary}", alert.name),
        None => alert.name.clone(),
    }
}
