//! Counts the items of lists. Word stores no item's number, only where each list starts.

use std::collections::HashMap;

use roxmltree::Node;

use super::xml;

const LEVELS: usize = 9;

/// How one level of a list marks its items.
#[derive(Clone, Copy, Default)]
struct Level {
    /// `None` for bullets.
    first_number: Option<u32>,
    items_so_far: u32,
}

/// A document's lists, by id.
#[derive(Default)]
pub struct Numbering(HashMap<u32, [Level; LEVELS]>);

impl Numbering {
    pub fn read(root: Node<'_, '_>) -> Self {
        let definitions: HashMap<_, _> = xml::children(root, "abstractNum")
            .filter_map(|it| Some((xml::attribute(it, "abstractNumId")?, read_levels(it))))
            .collect();
        let lists = xml::children(root, "num").filter_map(|list| {
            let id = xml::attribute(list, "numId")?.parse().ok()?;
            let mut levels = *definitions.get(xml::value(list, &["abstractNumId"])?)?;
            for change in xml::children(list, "lvlOverride") {
                if let Some(level) = level_named_by(change, &mut levels)
                    && let Some(first) = &mut level.first_number
                {
                    *first = xml::number(change, &["startOverride"]).unwrap_or(*first);
                }
            }
            Some((id, levels))
        });
        Self(lists.collect())
    }

    /// The indentation and the mark of a list's next item. `None` if there is no such list, which
    /// is how Word takes a paragraph out of its style's list.
    pub fn next_mark(&mut self, list: u32, depth: usize) -> Option<String> {
        let levels = self.0.get_mut(&list)?;
        let (level, deeper) = levels.get_mut(depth..)?.split_first_mut()?;
        for restarted in deeper {
            restarted.items_so_far = 0;
        }
        let mark = match level.first_number {
            Some(first) => format!("{}.", first.saturating_add(level.items_so_far)),
            None => "-".to_owned(),
        };
        level.items_so_far += 1;
        Some(format!("{}{mark}", "    ".repeat(depth)))
    }
}

fn read_levels(definition: Node<'_, '_>) -> [Level; LEVELS] {
    let mut levels = [Level::default(); LEVELS];
    for described in xml::children(definition, "lvl") {
        let has_numbers = !matches!(xml::value(described, &["numFmt"]), Some("bullet" | "none"));
        if let Some(level) = level_named_by(described, &mut levels) {
            let first = xml::number(described, &["start"]).unwrap_or(1);
            level.first_number = has_numbers.then_some(first);
        }
    }
    levels
}

fn level_named_by<'a>(node: Node<'_, '_>, levels: &'a mut [Level]) -> Option<&'a mut Level> {
    let depth: usize = xml::attribute(node, "ilvl")?.parse().ok()?;
    levels.get_mut(depth)
}
