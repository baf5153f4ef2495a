//! Breaks a text into lines, at the largest size at which they fit its box.

use assent_adapter::markdown::escape_html;
use assent_base::{
    error::{Error, Result},
    text::{clip, one_line},
};
use resvg::usvg::{Options, Resolvers, Tree};
use unicode_normalization::UnicodeNormalization;

use super::doc::{Align, Element, Valign};
use crate::Fonts;

const USUAL_SIZE: f32 = 48.0;
const SMALLEST_SIZE: f32 = 12.0;
const SHRINK: f32 = 0.95;
const MEASURED_AT: f32 = 100.0;
/// The width of a space in Inter, as a share of the font size.
const SPACE: f32 = 0.28;
/// The height of a capital in Inter, as a share of the font size.
const CAP_HEIGHT: f32 = 0.73;

/// A word, and its width as a share of the size.
type Word<'a> = (&'a str, f32);

/// The SVG of a text element, less its colour.
pub fn typeset(element: &Element) -> Result<String> {
    let text: String = element
        .text
        .as_deref()
        .unwrap_or_default()
        .trim_start_matches('\u{feff}')
        .trim()
        .nfc()
        .collect();
    let (weight, leading) = if element.bold == Some(true) {
        (600, 1.14)
    } else {
        (400, 1.3)
    };
    let paragraphs = measure(&text, weight)?;
    let fitting = |size: f32| {
        let lines = wrap(&paragraphs, element.width / size)?;
        (lines.len() as f32 * leading * size <= element.height).then_some((size, lines))
    };
    let smaller = |size: &f32| Some(size * SHRINK).filter(|size| *size >= SMALLEST_SIZE);
    let (size, lines) = std::iter::successors(element.size.or(Some(USUAL_SIZE)), smaller)
        .find_map(fitting)
        .ok_or_else(|| Error::invalid(format!("{:?} does not fit its box", clip(&text, 40))))?;

    let (x, anchor) = match element.align.unwrap_or(Align::Left) {
        Align::Left => (element.x, "start"),
        Align::Center => (element.x + element.width / 2.0, "middle"),
        Align::Right => (element.x + element.width, "end"),
    };
    let spare = element.height - lines.len() as f32 * leading * size;
    let above = match element.valign.unwrap_or(Valign::Top) {
        Valign::Top => 0.0,
        Valign::Middle => spare / 2.0,
        Valign::Bottom => spare,
    };
    let line = |(number, words): (usize, &String)| {
        let y = element.y + above + size * (leading * (number as f32 + 0.5) + CAP_HEIGHT / 2.0);
        let style = format!(r#"font-size="{size}" font-weight="{weight}" text-anchor="{anchor}""#);
        format!(
            r#"<text x="{x}" y="{y}" {style}>{}</text>"#,
            escape_html(words)
        )
    };
    Ok(lines.iter().enumerate().map(line).collect())
}

/// Measures each word of each paragraph with the engine that will draw it. Words that a no-break
/// space joins count as one.
fn measure(text: &str, weight: u16) -> Result<Vec<Vec<Word<'_>>>> {
    let lacking = |c: char| {
        Error::invalid(format!(
            "the designer's font, Inter, has no {}",
            one_line(&c.to_string())
        ))
    };
    if let Some(control) = text
        .chars()
        .find(|c| c.is_control() && !"\r\n\t".contains(*c))
    {
        return Err(lacking(control));
    }
    let words = text.split_ascii_whitespace().enumerate();
    let words: String = words
        .map(|(n, word)| format!(r#"<text id="w{n}">{}</text>"#, escape_html(word)))
        .collect();
    let style = format!(r#"font-size="{MEASURED_AT}" font-weight="{weight}""#);
    let svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1" {style}>{words}</svg>"#
    );
    let font = &Fonts::default();
    let tree = Tree::from_str(
        &svg,
        &Options::default(),
        &Resolvers {
            font,
            ..Resolvers::default()
        },
    );
    let tree = tree.map_err(|_| Error::invalid("a text has a character that cannot be drawn"))?;
    if let Some(missing) = font.missing() {
        return Err(lacking(missing));
    }
    let mut widths = (0..).map(|n: usize| {
        tree.node_by_id(&format!("w{n}"))
            .and_then(|word| word.bounding_box())
    });
    let mut measured = |word| {
        (
            word,
            widths
                .next()
                .flatten()
                .map_or(0.0, |bounds| bounds.width() / MEASURED_AT),
        )
    };
    Ok(text
        .lines()
        .map(|line| line.split_ascii_whitespace().map(&mut measured).collect())
        .collect())
}

/// Breaks paragraphs into lines no wider than `room`. It gives `None` if a single word is wider.
fn wrap(paragraphs: &[Vec<Word<'_>>], room: f32) -> Option<Vec<String>> {
    let mut lines = Vec::new();
    for paragraph in paragraphs {
        let mut line = Vec::new();
        let mut used = 0.0;
        for &(word, width) in paragraph {
            if width > room {
                return None;
            }
            if used + width > room {
                lines.push(std::mem::take(&mut line).join(" "));
                used = 0.0;
            }
            line.push(word);
            used += width + SPACE;
        }
        lines.push(line.join(" "));
    }
    Some(lines)
}
