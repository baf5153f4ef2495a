//! Designs that need only their words. Each is laid out anew for the size that is asked for.

use assent_base::error::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::doc::{Colour, Doc, Element, Type, Valign};

const INK: &str = "#1d2320";
const PAPER: &str = "#faf8f3";
const WHITE: &str = "#ffffff";
const GREEN: &str = "#0b7553";
const MARGIN: f32 = 88.0;

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Template {
    Announcement,
    Quote,
    Photo,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Square,
    Portrait,
    Story,
    Landscape,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fields {
    /// The headline, or the quotation.
    title: Option<String>,
    /// A line below it, or who said it.
    subtitle: Option<String>,
    /// Small print, such as a name or an address.
    label: Option<String>,
    /// The file id of the `photo` template's picture.
    pub image: Option<String>,
    color: Option<String>,
    format: Option<Format>,
}

impl Fields {
    pub fn sets_size(&self) -> bool {
        self.format.is_some()
    }

    pub fn sets_color(&self) -> bool {
        self.color.is_some()
    }

    /// These, with their gaps filled from `old`. An empty text clears one.
    pub fn or(self, old: Self) -> Self {
        let kept =
            |new: Option<String>, old| new.or(old).filter(|text: &String| !text.trim().is_empty());
        Self {
            title: kept(self.title, old.title),
            subtitle: kept(self.subtitle, old.subtitle),
            label: kept(self.label, old.label),
            image: kept(self.image, old.image),
            color: kept(self.color, old.color),
            format: self.format.or(old.format),
        }
    }
}

impl Template {
    pub fn fill(self, fields: &Fields) -> Result<Doc> {
        let Fields {
            title,
            subtitle,
            label,
            image,
            ..
        } = fields;
        if title.is_none() || image.is_some() != matches!(self, Self::Photo) {
            return Err(Error::invalid(
                "a template needs fields.title; photo, and no other, also needs fields.image",
            ));
        }
        let (width, height) = match fields.format.unwrap_or(Format::Square) {
            Format::Square => (1080, 1080),
            Format::Portrait => (1080, 1350),
            Format::Story => (1080, 1920),
            Format::Landscape => (1200, 630),
        };
        let colour = Colour::parse(fields.color.as_deref().unwrap_or(GREEN))?;
        let accent = &*colour.to_string();
        let on_accent = if colour.is_light() { INK } else { WHITE };
        let w = width as f32;
        let h = height as f32;
        // A story's top and bottom are covered by the app's own controls.
        let (scale, inset) = if w > h {
            (0.72, 56.0)
        } else {
            (1.0, if h > 1.5 * w { 250.0 } else { MARGIN })
        };
        let top = inset;
        let bottom = h - inset;
        let text = |words: &Option<String>, (from, to): (f32, f32), size: f32, color: &str| {
            let text = Some(words.clone()?);
            let size = Some((size * scale).round());
            Some(Element {
                text,
                size,
                ..shape(
                    Type::Text,
                    [MARGIN, from, w - 2.0 * MARGIN, to - from],
                    color,
                )
            })
        };
        let strong = |valign| {
            move |element| Element {
                bold: Some(true),
                valign: Some(valign),
                ..element
            }
        };
        let faded = |opacity| {
            move |element| Element {
                opacity: Some(opacity),
                ..element
            }
        };

        let (background, elements) = match self {
            Self::Announcement => {
                let disc = 0.8 * w.min(h);
                let split = bottom
                    - if subtitle.is_some() {
                        170.0 * scale
                    } else {
                        0.0
                    };
                let elements = vec![
                    Some(shape(
                        Type::Ellipse,
                        [w - 0.62 * disc, -0.38 * disc, disc, disc],
                        on_accent,
                    ))
                    .map(faded(0.1)),
                    text(label, (top, top + 50.0), 36.0, on_accent).map(strong(Valign::Top)),
                    text(title, (top + 110.0 * scale, split), 112.0, on_accent)
                        .map(strong(Valign::Bottom)),
                    text(subtitle, (split + 32.0 * scale, bottom), 46.0, on_accent)
                        .map(faded(0.85)),
                ];
                (accent, elements)
            }
            Self::Quote => {
                let foot = bottom - 104.0 * scale;
                let elements = vec![
                    text(
                        &Some("“".to_owned()),
                        (top - 30.0, top + 300.0),
                        260.0,
                        accent,
                    )
                    .map(strong(Valign::Top)),
                    text(title, (top + 150.0 * scale, foot - 80.0 * scale), 76.0, INK)
                        .map(strong(Valign::Middle)),
                    Some(shape(
                        Type::Rect,
                        [MARGIN, foot - 32.0 * scale, 96.0 * scale, 8.0 * scale],
                        accent,
                    )),
                    text(subtitle, (foot, foot + 54.0 * scale), 40.0, INK).map(strong(Valign::Top)),
                    text(label, (foot + 58.0 * scale, bottom), 34.0, INK).map(faded(0.7)),
                ];
                (PAPER, elements)
            }
            Self::Photo => {
                let foot = if h > 1.5 * w {
                    bottom
                } else {
                    h - 56.0 * scale
                };
                let small = foot - if label.is_some() { 60.0 * scale } else { 0.0 };
                let split = small
                    - if subtitle.is_some() {
                        66.0 * scale
                    } else {
                        0.0
                    };
                let band = split - 200.0 * scale;
                let elements = vec![
                    Some(Element {
                        file: image.clone(),
                        color: None,
                        ..shape(Type::Image, [0.0, 0.0, w, band], INK)
                    }),
                    text(title, (band + 40.0 * scale, split), 76.0, on_accent)
                        .map(strong(Valign::Middle)),
                    text(subtitle, (split + 8.0 * scale, small), 40.0, on_accent).map(faded(0.85)),
                    text(label, (small + 16.0 * scale, foot), 30.0, on_accent)
                        .map(strong(Valign::Bottom)),
                ];
                (accent, elements)
            }
        };
        Ok(Doc {
            width,
            height,
            background: background.to_owned(),
            elements: elements.into_iter().flatten().collect(),
        })
    }
}

fn shape(r#type: Type, place: [f32; 4], color: &str) -> Element {
    let [x, y, width, height] = place.map(f32::round);
    Element {
        r#type,
        x,
        y,
        width,
        height,
        color: Some(color.to_owned()),
        ..Element::default()
    }
}
