//! The tools that a room or a token is limited to.

use assent_base::error::Result;
use assent_store::{FromSql, ToSql};
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

/// The patterns of the only tools that may be used. The default sets no limit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ToolLimit(Option<Vec<String>>);

impl ToolLimit {
    /// Only the tools that match one of `patterns`, in which `*` stands for anything. A pattern has
    /// no space in it.
    pub fn only(patterns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(Some(patterns.into_iter().map(Into::into).collect()))
    }

    /// `None` if there is no limit.
    pub fn patterns(&self) -> Option<&[String]> {
        self.0.as_deref()
    }

    pub fn is_unlimited(&self) -> bool {
        self.0.is_none()
    }

    pub fn permits(&self, tool: &str) -> bool {
        let fits = |pattern: &String| WildMatch::new_case_insensitive(pattern).matches(tool);
        self.patterns()
            .is_none_or(|patterns| patterns.iter().any(fits))
    }

    /// Whether it surely permits no tool that `other` does not, whatever tools are added later.
    pub fn is_within(&self, other: &Self) -> bool {
        match self.patterns() {
            // Only a `*` of the other's can match a `*` of its own.
            Some(patterns) => patterns.iter().all(|pattern| other.permits(pattern)),
            None => other.permits("*"),
        }
    }
}

impl ToSql for ToolLimit {
    type Raw = Option<String>;

    fn to_sql(&self) -> Self::Raw {
        self.patterns().map(|patterns| patterns.join(" "))
    }
}

impl FromSql for ToolLimit {
    type Raw = Option<String>;

    fn from_sql(raw: Self::Raw) -> Result<Self> {
        let limit = raw.map(|patterns| Self::only(patterns.split_whitespace()));
        Ok(limit.unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_is_within_another_only_if_no_later_tool_could_tell_them_apart() {
        let infra = ToolLimit::only(["infra__*"]);
        assert!(ToolLimit::only(["infra__get*", "infra__status"]).is_within(&infra));
        assert!(!ToolLimit::only(["infra*"]).is_within(&infra));
        assert!(!ToolLimit::default().is_within(&infra));
        assert!(infra.is_within(&ToolLimit::default()));
    }

    #[test]
    fn a_limit_to_no_tools_is_still_a_limit_once_stored() {
        let stored = ToolLimit::only([""; 0]).to_sql();
        assert!(!ToolLimit::from_sql(stored).unwrap().permits("deploy"));
    }
}
