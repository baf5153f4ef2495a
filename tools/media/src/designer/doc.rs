//! A design: a canvas, and elements on it from back to front.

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
/// Nothing needs to reach further outside the largest canvas.
const FARTHEST: f32 = 8192.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Doc {
    pub width: u32,
    pub height: u32,
    pub background: String,
    pub elements: Vec<Element>,
}

/// Sizes are in pixels, and colours like #1d2320. What is left out stays as it is.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Patch {
    pub width: Option<u32>,
    pub height: Option<u32>,
    pub background: Option<String>,
    /// Back to front. They replace those that there are.
    pub elements: Option<Vec<Element>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Element {
    pub r#type: Type,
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
pub enum Type {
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

impl Default for Doc {
    fn default() -> Self {
        Self {
            width: 1080,
            height: 1080,
            background: "#ffffff".to_owned(),
            elements: Vec::new(),
        }
    }
}

impl Doc {
    pub fn with(self, patch: Patch) -> Self {
        Self {
            width: patch.width.unwrap_or(self.width),
            height: patch.height.unwrap_or(self.height),
            background: patch.background.unwrap_or(self.background),
            elements: patch.elements.unwrap_or(self.elements),
        }
    }

    pub fn check(&self) -> Result<()> {
        let all = || self.elements.iter();
        let characters: usize = all()
            .filter_map(|it| it.text.as_ref())
            .map(|text| text.chars().count())
            .sum();
        let fault = if !SIDES.contains(&self.width) || !SIDES.contains(&self.height) {
            format!(
                "a design's sides are from {} to {} pixels",
                SIDES.start(),
                SIDES.end()
            )
        } else if !(1..=MAX_ELEMENTS).contains(&self.elements.len()) {
            format!(
                "a design has 1 to {MAX_ELEMENTS} elements: give doc.elements, or a templateId \
                 with its fields"
            )
        } else if all().filter(|it| it.r#type == Type::Image).count() > MAX_PICTURES
            || characters > MAX_TEXT_CHARS
        {
            format!("a design has at most {MAX_PICTURES} pictures and {MAX_TEXT_CHARS} characters")
        } else if let Some((number, fault)) = (1..)
            .zip(all())
            .find_map(|(number, it)| Some((number, it.fault()?)))
        {
            format!("element {number}: {fault}")
        } else {
            return Ok(());
        };
        Err(Error::invalid(fault))
    }
}

impl Element {
    fn fault(&self) -> Option<String> {
        let lengths = [self.width, self.height, self.size.unwrap_or(1.0)];
        let others = [self.x.abs(), self.y.abs(), self.radius.unwrap_or(0.0)];
        let has_text = self
            .text
            .as_ref()
            .is_some_and(|text| !text.trim().is_empty());
        if !lengths.iter().all(|it| (1.0..=FARTHEST).contains(it))
            || !others.iter().all(|it| (0.0..=FARTHEST).contains(it))
        {
            Some(format!(
                "sizes are from 1 to {FARTHEST}, and places within {FARTHEST} of the corner"
            ))
        } else if self
            .opacity
            .is_some_and(|opacity| !(0.0..=1.0).contains(&opacity))
        {
            Some("opacity is from 0 to 1".to_owned())
        } else if has_text != (self.r#type == Type::Text)
            || self.file.is_some() != (self.r#type == Type::Image)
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

#[derive(Clone, Copy)]
pub struct Colour([u8; 3]);

impl Colour {
    pub fn parse(typed: &str) -> Result<Self> {
        let digits = typed.trim().trim_start_matches('#');
        let full: String = digits
            .chars()
            .flat_map(|c| std::iter::repeat_n(c, 1 + usize::from(digits.len() == 3)))
            .collect();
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
