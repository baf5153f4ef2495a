//! Ready-made designs that need only their words. Each is laid out for the size that is asked for.

use std::ops::Range;

use assent_base::error::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::doc::{Colour, DesignDoc, Element, ElementType, Valign};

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
    /// The title, the subtitle and the label.
    fn texts(&self) -> [Option<&str>; 3] {
        [&self.title, &self.subtitle, &self.label].map(Option::as_deref)
    }

    pub fn sets_size(&self) -> bool {
        self.format.is_some()
    }

    pub fn sets_color(&self) -> bool {
        self.color.is_some()
    }

    /// Fills the fields that are not given from `old`. An empty text clears a field.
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
    pub fn fill(self, fields: &Fields) -> Result<DesignDoc> {
        if fields.title.is_none() || fields.image.is_some() != matches!(self, Self::Photo) {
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
        let layout = Layout::new(width as f32, height as f32, colour);
        let (background, elements) = match self {
            Self::Announcement => (colour.to_string(), layout.announcement(fields)),
            Self::Quote => (PAPER.to_owned(), layout.quote(fields)),
            Self::Photo => (colour.to_string(), layout.photo(fields)),
        };
        Ok(DesignDoc {
            width,
            height,
            background,
            elements: elements.into_iter().flatten().collect(),
        })
    }
}

/// The measures and colours that all templates share. Each template returns its elements from back
/// to front, with `None` for a field that was not given.
struct Layout {
    width: f32,
    height: f32,
    /// What font sizes and gaps are multiplied by.
    scale: f32,
    top: f32,
    bottom: f32,
    is_story: bool,
    accent: String,
    /// A text colour that can be read on the accent.
    on_accent: &'static str,
}

impl Layout {
    fn new(width: f32, height: f32, accent: Colour) -> Self {
        let is_landscape = width > height;
        let is_story = height > 1.5 * width;
        // A story's top and bottom are covered by the app's own controls.
        let inset = if is_landscape {
            56.0
        } else if is_story {
            250.0
        } else {
            MARGIN
        };
        Self {
            width,
            height,
            scale: if is_landscape { 0.72 } else { 1.0 },
            top: inset,
            bottom: height - inset,
            is_story,
            accent: accent.to_string(),
            on_accent: if accent.is_light() { INK } else { WHITE },
        }
    }

    /// A text between the margins, in a box that spans `rows` vertically.
    fn text(
        &self,
        words: Option<&str>,
        rows: Range<f32>,
        size: f32,
        color: &str,
    ) -> Option<Element> {
        let place = [
            MARGIN,
            rows.start,
            self.width - 2.0 * MARGIN,
            rows.end - rows.start,
        ];
        Some(Element {
            text: Some(words?.to_owned()),
            size: Some((size * self.scale).round()),
            ..shape(ElementType::Text, place, color)
        })
    }

    /// The height to leave for a field, which is none if it was not given.
    fn room_for(&self, field: Option<&str>, height: f32) -> f32 {
        if field.is_some() {
            height * self.scale
        } else {
            0.0
        }
    }

    fn announcement(&self, fields: &Fields) -> Vec<Option<Element>> {
        let Self {
            scale,
            top,
            bottom,
            on_accent,
            ..
        } = *self;
        let [title, subtitle, label] = fields.texts();
        let diameter = 0.8 * self.width.min(self.height);
        let disc = [
            self.width - 0.62 * diameter,
            -0.38 * diameter,
            diameter,
            diameter,
        ];
        let split = bottom - self.room_for(subtitle, 170.0);
        vec![
            Some(shape(ElementType::Ellipse, disc, on_accent)).map(faded(0.1)),
            self.text(label, top..top + 50.0, 36.0, on_accent)
                .map(bold(Valign::Top)),
            self.text(title, top + 110.0 * scale..split, 112.0, on_accent)
                .map(bold(Valign::Bottom)),
            self.text(subtitle, split + 32.0 * scale..bottom, 46.0, on_accent)
                .map(faded(0.85)),
        ]
    }

    fn quote(&self, fields: &Fields) -> Vec<Option<Element>> {
        let Self {
            scale, top, bottom, ..
        } = *self;
        let [title, subtitle, label] = fields.texts();
        let foot = bottom - 104.0 * scale;
        let rule = [MARGIN, foot - 32.0 * scale, 96.0 * scale, 8.0 * scale];
        vec![
            self.text(Some("“"), top - 30.0..top + 300.0, 260.0, &self.accent)
                .map(bold(Valign::Top)),
            self.text(title, top + 150.0 * scale..foot - 80.0 * scale, 76.0, INK)
                .map(bold(Valign::Middle)),
            Some(shape(ElementType::Rect, rule, &self.accent)),
            self.text(subtitle, foot..foot + 54.0 * scale, 40.0, INK)
                .map(bold(Valign::Top)),
            self.text(label, foot + 58.0 * scale..bottom, 34.0, INK)
                .map(faded(0.7)),
        ]
    }

    fn photo(&self, fields: &Fields) -> Vec<Option<Element>> {
        let Self {
            scale, on_accent, ..
        } = *self;
        let [title, subtitle, label] = fields.texts();
        let foot = if self.is_story {
            self.bottom
        } else {
            self.height - 56.0 * scale
        };
        let label_top = foot - self.room_for(label, 60.0);
        let split = label_top - self.room_for(subtitle, 66.0);
        let photo_bottom = split - 200.0 * scale;
        let photo = Element {
            file: fields.image.clone(),
            color: None,
            ..shape(
                ElementType::Image,
                [0.0, 0.0, self.width, photo_bottom],
                INK,
            )
        };
        vec![
            Some(photo),
            self.text(title, photo_bottom + 40.0 * scale..split, 76.0, on_accent)
                .map(bold(Valign::Middle)),
            self.text(subtitle, split + 8.0 * scale..label_top, 40.0, on_accent)
                .map(faded(0.85)),
            self.text(label, label_top + 16.0 * scale..foot, 30.0, on_accent)
                .map(bold(Valign::Bottom)),
        ]
    }
}

fn bold(valign: Valign) -> impl Fn(Element) -> Element {
    move |element| Element {
        bold: Some(true),
        valign: Some(valign),
        ..element
    }
}

fn faded(opacity: f32) -> impl Fn(Element) -> Element {
    move |element| Element {
        opacity: Some(opacity),
        ..element
    }
}

fn shape(r#type: ElementType, place: [f32; 4], color: &str) -> Element {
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
