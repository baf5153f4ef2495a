//! Whether a paragraph is a heading or a list item, by its own properties or its style's.

use std::collections::HashMap;

use roxmltree::Node;

use super::xml;

/// Word has nine outline levels, counted from 0. The next number means ordinary text.
const OUTLINE_LEVELS: u32 = 9;
/// Styles may be based on each other in a circle.
const MAX_BASE_STYLES: usize = 10;

/// The properties of a paragraph that show in Markdown.
#[derive(Clone, Copy, Default)]
pub struct Properties {
    outline_level: Option<u32>,
    pub list: Option<u32>,
    pub list_level: Option<u32>,
}

struct Style {
    properties: Properties,
    based_on: Option<String>,
}

/// A document's styles, by id.
#[derive(Default)]
pub struct Styles(HashMap<String, Style>);

impl Properties {
    fn read(paragraph_or_style: Node<'_, '_>) -> Self {
        Self {
            outline_level: xml::number(paragraph_or_style, &["pPr", "outlineLvl"]),
            list: xml::number(paragraph_or_style, &["pPr", "numPr", "numId"]),
            list_level: xml::number(paragraph_or_style, &["pPr", "numPr", "ilvl"]),
        }
    }

    fn or(self, inherited: Self) -> Self {
        Self {
            outline_level: self.outline_level.or(inherited.outline_level),
            list: self.list.or(inherited.list),
            list_level: self.list_level.or(inherited.list_level),
        }
    }

    /// From 1, for the highest heading.
    pub fn heading_level(self) -> Option<u32> {
        let level = self.outline_level.filter(|level| *level < OUTLINE_LEVELS)?;
        Some(level + 1)
    }
}

impl Styles {
    pub fn read(root: Node<'_, '_>) -> Self {
        let styles = xml::children(root, "style").filter_map(|style| {
            let id = xml::attribute(style, "styleId")?;
            // A built-in style's id is in the author's language, but its name is in English.
            let by_name = Properties {
                outline_level: xml::value(style, &["name"]).and_then(outline_level_of),
                ..Properties::default()
            };
            let style = Style {
                properties: by_name.or(Properties::read(style)),
                based_on: xml::value(style, &["basedOn"]).map(str::to_owned),
            };
            Some((id.to_owned(), style))
        });
        Self(styles.collect())
    }

    pub fn properties_of(&self, paragraph: Node<'_, '_>) -> Properties {
        let own_style = xml::value(paragraph, &["pPr", "pStyle"]).and_then(|id| self.0.get(id));
        std::iter::successors(own_style, |style| self.0.get(style.based_on.as_ref()?))
            .take(MAX_BASE_STYLES)
            .map(|style| style.properties)
            .fold(Properties::read(paragraph), Properties::or)
    }
}

fn outline_level_of(style_name: &str) -> Option<u32> {
    let name = style_name.to_lowercase();
    if name == "title" {
        return Some(0);
    }
    let level: u32 = name.strip_prefix("heading ")?.parse().ok()?;
    level.checked_sub(1)
}
