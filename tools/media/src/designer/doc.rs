//! A design's document: a canvas, and the elements on it from back to front.
//!
//! Doc comments on the types that derive `JsonSchema` are sent to the model.

use assent_base::{
    error::{Error, Result},
    text::clip,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const SIDES: std::ops::RangeInclusive<u32> = 16..=4096;
const MAX_ELEMENTS: usize = 60;
const MAX_PICTURES: usize = 8;
const MAX_TEXT_CHARS: usize = 4_000;
/// The limit on any size or coordinate, which is twice the side of the largest canvas.
const MAX_EXTENT: f32 = 8192.0;

/// Everything that is needed to draw a design.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DesignDoc {
    pub width: u32,
    pub height: u32,
    pub background: String,
    pub elements: Vec<Element>,
}

/// Sizes are in pixels, and colours like #1d2320. What is left out stays as it is.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DocPatch {
    pub width: Option<u32>,
    pub height: Option<u32>,
    pub background: Option<String>,
    /// Back to front. They replace those that there are.
    pub elements: Option<Vec<Element>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Element {
    pub r#type: ElementType,
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
    /// It wraps, and shrinks to fit its box.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The font's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bold: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub align: Option<Align>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub valign: Option<Valign>,
    /// An image's file id. It is cropped to fill its box, unless `whole`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub whole: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub color: Option<String>,
    /// Of the corners.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub radius: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opacity: Option<f32>,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "lowercase")]
pub enum ElementType {
    Text,
    Image,
    #[default]
    Rect,
    Ellipse,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Align {
    Left,
    Center,
    Right,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Valign {
    Top,
    Middle,
    Bottom,
}

impl Default for DesignDoc {
    fn default() -> Self {
        Self {
            width: 1080,
            height: 1080,
            background: "#ffffff".to_owned(),
            elements: Vec::new(),
        }
    }
}

impl DesignDoc {
    pub fn with(self, patch: DocPatch) -> Self {
        Self {
            width: patch.width.unwrap_or(self.width),
            height: patch.height.unwrap_or(self.height),
            background: patch.background.unwrap_or(self.background),
            elements: patch.elements.unwrap_or(self.elements),
        }
    }

    /// Fails if the document is too large to draw, or has a malformed element.
    pub fn check(&self) -> Result<()> {
        if !SIDES.contains(&self.width) || !SIDES.contains(&self.height) {
            return Err(Error::invalid(format!(
                "a design's sides are from {} to {} pixels",
                SIDES.start(),
                SIDES.end()
            )));
        }
        if !(1..=MAX_ELEMENTS).contains(&self.elements.len()) {
            return Err(Error::invalid(format!(
                "a design has 1 to {MAX_ELEMENTS} elements: give doc.elements, or a templateId \
                 with its fields"
            )));
        }
        let characters: usize = self.texts().map(|text| text.chars().count()).sum();
        let pictures = self
            .elements
            .iter()
            .filter(|element| element.r#type == ElementType::Image)
            .count();
        if pictures > MAX_PICTURES || characters > MAX_TEXT_CHARS {
            return Err(Error::invalid(format!(
                "a design has at most {MAX_PICTURES} pictures and {MAX_TEXT_CHARS} characters"
            )));
        }
        for (number, element) in (1..).zip(&self.elements) {
            if let Some(problem) = element.problem() {
                return Err(Error::invalid(format!("element {number}: {problem}")));
            }
        }
        Ok(())
    }

    /// The text of each element that has one.
    pub fn texts(&self) -> impl Iterator<Item = &String> {
        self.elements
            .iter()
            .filter_map(|element| element.text.as_ref())
    }
}

impl Element {
    fn problem(&self) -> Option<String> {
        let lengths = [self.width, self.height, self.size.unwrap_or(1.0)];
        let others = [self.x.abs(), self.y.abs(), self.radius.unwrap_or(0.0)];
        let has_text = self
            .text
            .as_ref()
            .is_some_and(|text| !text.trim().is_empty());
        if !lengths.iter().all(|it| (1.0..=MAX_EXTENT).contains(it))
            || !others.iter().all(|it| (0.0..=MAX_EXTENT).contains(it))
        {
            Some(format!(
                "sizes are from 1 to {MAX_EXTENT}, and places within {MAX_EXTENT} of the corner"
            ))
        } else if self
            .opacity
            .is_some_and(|opacity| !(0.0..=1.0).contains(&opacity))
        {
            Some("opacity is from 0 to 1".to_owned())
        } else if has_text != (self.r#type == ElementType::Text)
            || self.file.is_some() != (self.r#type == ElementType::Image)
        {
            Some(
                "a text needs `text` and an image needs `file`, and no other type takes them"
                    .to_owned(),
            )
        } else {
            None
        }
    }
}

/// An RGB colour that is known to be well formed, and so is safe to write into SVG.
#[derive(Clone, Copy)]
pub struct Colour([u8; 3]);

impl Colour {
    /// Reads `#1d2320` or `#123`, with or without the `#`.
    pub fn parse(typed: &str) -> Result<Self> {
        let digits = typed.trim().trim_start_matches('#');
        let full: String = if digits.len() == 3 {
            digits.chars().flat_map(|digit| [digit, digit]).collect()
        } else {
            digits.to_owned()
        };
        let bytes = hex::decode(full)
            .ok()
            .and_then(|bytes| bytes.try_into().ok());
        bytes.map(Self).ok_or_else(|| {
            Error::invalid(format!(
                "{:?} is not a colour like #1d2320",
                clip(typed, 30)
            ))
        })
    }

    pub fn is_light(self) -> bool {
        let [red, green, blue] = self.0.map(u32::from);
        299 * red + 587 * green + 114 * blue > 150_000
    }
}

impl std::fmt::Display for Colour {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "#{}", hex::encode(self.0))
    }
}
