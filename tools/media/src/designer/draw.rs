//! Renders a design as SVG, and that SVG as a PNG. The SVG holds only checked numbers, checked
//! colours and escaped text.

use std::{collections::HashMap, sync::Arc};

use assent_base::error::{Error, Result};
use assent_core::files::File;
use bytes::Bytes;
use resvg::{
    tiny_skia::{Pixmap, Transform},
    usvg::{ImageHrefResolver, ImageKind, Options, Resolvers, Tree},
};

use super::{
    doc::{Colour, DesignDoc, Element, ElementType},
    typeset::typeset,
};
use crate::Fonts;

/// A picture takes four bytes for each pixel once it is decoded, however small its file is.
const MAX_PIXELS: usize = 40_000_000;
const INK: &str = "#1d2320";

/// What turns a stored picture upright, as an SVG matrix, for each EXIF orientation from 1 on.
const UPRIGHT: [[i8; 4]; 8] = [
    [1, 0, 0, 1],
    [-1, 0, 0, 1],
    [-1, 0, 0, -1],
    [1, 0, 0, -1],
    [0, 1, 1, 0],
    [0, 1, -1, 0],
    [0, -1, -1, 0],
    [0, -1, 1, 0],
];

/// An image that a design uses, still encoded.
pub struct Picture {
    kind: ImageKind,
    upright: [i8; 4],
}

/// A design that is laid out and ready to render.
pub struct Drawing {
    svg: String,
    size: (u32, u32),
    /// By file id.
    pictures: HashMap<String, Picture>,
}

/// Checks an image's type and size from its header, without decoding it.
pub fn picture(file: &File, bytes: Bytes) -> Result<Picture> {
    let pixels =
        imagesize::blob_size(&bytes).map_or(0, |size| size.width.saturating_mul(size.height));
    let kind = match file.media_type.as_str() {
        "image/png" => ImageKind::PNG,
        "image/jpeg" => ImageKind::JPEG,
        "image/webp" => ImageKind::WEBP,
        _ => return Err(Error::invalid(format!("{file} is no PNG, JPEG or WebP"))),
    };
    match pixels {
        0 => Err(Error::invalid(format!("{file} is damaged"))),
        1..=MAX_PIXELS => Ok(Picture {
            upright: upright(&bytes).unwrap_or(UPRIGHT[0]),
            kind: kind(Arc::new(bytes.into())),
        }),
        _ => Err(Error::invalid(format!(
            "{file} has over {} million pixels",
            MAX_PIXELS / 1_000_000
        ))),
    }
}

fn upright(bytes: &[u8]) -> Option<[i8; 4]> {
    let orientation = crate::picture_size::orientation(bytes)?;
    UPRIGHT.get(orientation.checked_sub(1)? as usize).copied()
}

impl Drawing {
    /// `doc` must have been checked, and must name its pictures by their ids.
    pub fn new(doc: &DesignDoc, pictures: HashMap<String, Picture>) -> Result<Self> {
        let DesignDoc { width, height, .. } = doc;
        let background = Colour::parse(&doc.background)?;
        let elements = doc
            .elements
            .iter()
            .enumerate()
            .map(|(number, element)| draw(number, element, &pictures));
        let svg = format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">
               <rect width="100%" height="100%" fill="{background}"/>{}</svg>"#,
            elements.collect::<Result<String>>()?
        );
        Ok(Self {
            svg,
            size: (*width, *height),
            pictures,
        })
    }

    pub fn png(&self) -> Result<Vec<u8>> {
        // The usual resolvers would read files from the disk.
        let image_href = ImageHrefResolver {
            resolve_data: Box::new(|_, _, _, _| None),
            resolve_string: Box::new(|id, _, _| {
                self.pictures.get(id).map(|picture| picture.kind.clone())
            }),
        };
        let fonts = Fonts::default();
        let resolvers = Resolvers {
            image_href,
            font: &fonts,
        };
        let tree = Tree::from_str(&self.svg, &Options::default(), &resolvers);
        let mut canvas = Pixmap::new(self.size.0, self.size.1)
            .ok_or_else(|| Error::invalid("a design has no size"))?;
        resvg::render(
            &tree.map_err(Error::invalid)?,
            Transform::identity(),
            &mut canvas.as_mut(),
        );
        canvas.encode_png().map_err(Error::invalid)
    }
}

fn draw(number: usize, element: &Element, pictures: &HashMap<String, Picture>) -> Result<String> {
    let Element {
        x,
        y,
        width,
        height,
        ..
    } = *element;
    let radius = element.radius.unwrap_or(0.0);
    let opacity = element.opacity.unwrap_or(1.0);
    let frame = format!(r#"x="{x}" y="{y}" width="{width}" height="{height}""#);
    let body = match element.r#type {
        ElementType::Text => typeset(element)?,
        ElementType::Rect => format!(r#"<rect {frame} rx="{radius}"/>"#),
        ElementType::Ellipse => {
            let rx = width / 2.0;
            let ry = height / 2.0;
            format!(
                r#"<ellipse cx="{}" cy="{}" rx="{rx}" ry="{ry}"/>"#,
                x + rx,
                y + ry
            )
        }
        ElementType::Image => {
            let id = element.file.as_deref().unwrap_or_default();
            let fit = if element.whole == Some(true) {
                "meet"
            } else {
                "slice"
            };
            let [a, b, c, d] = pictures
                .get(id)
                .map_or(UPRIGHT[0], |picture| picture.upright);
            let (across, down) = if a == 0 {
                (height, width)
            } else {
                (width, height)
            };
            let left = -across / 2.0;
            let top = -down / 2.0;
            let cx = x + width / 2.0;
            let cy = y + height / 2.0;
            format!(
                r#"<clipPath id="c{number}"><rect {frame} rx="{radius}"/></clipPath>
                   <g clip-path="url(#c{number})" opacity="{opacity}">
                   <image x="{left}" y="{top}" width="{across}" height="{down}"
                   transform="matrix({a} {b} {c} {d} {cx} {cy})"
                   href="{id}" preserveAspectRatio="xMidYMid {fit}"/></g>"#
            )
        }
    };
    let colour = Colour::parse(element.color.as_deref().unwrap_or(INK))?;
    Ok(format!(
        r#"<g fill="{colour}" fill-opacity="{opacity}">{body}</g>"#
    ))
}
