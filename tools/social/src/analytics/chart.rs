//! Charts for a phone's screen, drawn as SVG and sent as PNG. Their words are code's own, never a
//! user's.

use std::fmt::Write;

use assent_adapter::markdown::escape_html;
use assent_base::{
    error::{Error, Result},
    text::with_thousands,
};
use assent_media::Fonts;
use jiff::civil::Date;
use resvg::{
    tiny_skia::{Pixmap, Transform},
    usvg::{Options, Resolvers, Tree},
};

use super::hours::HourSlot;

const WIDTH: f64 = 540.0;
const MARGIN: f64 = 28.0;
const HEADER: f64 = 84.0;
const SCALE: f32 = 2.0;
const INK: &str = "#1d2320";
const SOFT: &str = "#5f6b65";
const FAINT: &str = "#eceeeb";
const ACCENT: &str = "#0b7553";
const FALL: &str = "#b3402e";

/// A drawing that is ready to be rendered.
pub struct Chart {
    height: f64,
    shapes: String,
}

/// One metric over the chart's days.
pub struct Panel {
    pub label: &'static str,
    pub total: i64,
    pub change: Option<f64>,
    /// A level is drawn as a line, and daily amounts as bars.
    pub is_level: bool,
    pub values: Vec<Option<i64>>,
}

#[derive(Clone, Copy)]
struct TextStyle {
    size: u8,
    weight: u16,
    colour: &'static str,
    anchor: &'static str,
}

const SMALL: TextStyle = TextStyle {
    size: 12,
    weight: 400,
    colour: SOFT,
    anchor: "start",
};
const BODY: TextStyle = TextStyle { size: 14, ..SMALL };
const SMALL_RIGHT: TextStyle = TextStyle {
    anchor: "end",
    ..SMALL
};
const STRONG: TextStyle = TextStyle {
    size: 22,
    weight: 600,
    colour: INK,
    anchor: "start",
};

impl Chart {
    fn new(title: &str, subtitle: &str, height: f64) -> Self {
        let mut chart = Self {
            height,
            shapes: String::new(),
        };
        chart.text((MARGIN, 44.0), STRONG, title);
        chart.text((MARGIN, 66.0), BODY, subtitle);
        chart
    }

    fn text(&mut self, (x, y): (f64, f64), style: TextStyle, text: &str) {
        let TextStyle {
            size,
            weight,
            colour,
            anchor,
        } = style;
        let style = format!(
            r#"font-size="{size}" font-weight="{weight}" fill="{colour}" text-anchor="{anchor}""#
        );
        let _ = write!(
            self.shapes,
            r#"<text x="{x}" y="{y}" {style}>{}</text>"#,
            escape_html(text)
        );
    }

    fn rectangle(
        &mut self,
        (x, y): (f64, f64),
        (width, height): (f64, f64),
        colour: &str,
        opacity: f64,
    ) {
        let paint = format!(
            r#"rx="{}" fill="{colour}" fill-opacity="{opacity}""#,
            (width / 5.0).min(height / 2.0).min(3.0)
        );
        let _ = write!(
            self.shapes,
            r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" {paint}/>"#
        );
    }

    fn line(&mut self, points: &[(f64, f64)]) {
        let path: String = points.iter().map(|(x, y)| format!("{x},{y} ")).collect();
        let stroke =
            format!(r#"fill="none" stroke="{ACCENT}" stroke-width="2.5" stroke-linejoin="round""#);
        let _ = write!(self.shapes, r#"<polyline points="{path}" {stroke}/>"#);
        if let Some((x, y)) = points.last() {
            let _ = write!(
                self.shapes,
                r#"<circle cx="{x}" cy="{y}" r="4" fill="{ACCENT}"/>"#
            );
        }
    }

    pub fn png(&self) -> Result<Vec<u8>> {
        let Self { height, shapes } = self;
        let svg = format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}">
               <rect width="100%" height="100%" fill="white"/>{shapes}</svg>"#
        );
        let font = &Fonts::default();
        let tree = Tree::from_str(
            &svg,
            &Options::default(),
            &Resolvers {
                font,
                ..Resolvers::default()
            },
        )
        .map_err(Error::unreadable)?;
        let canvas = Pixmap::new(
            (WIDTH as f32 * SCALE) as u32,
            (*height as f32 * SCALE) as u32,
        );
        let mut canvas = canvas.ok_or_else(|| Error::unreadable("a chart has no size"))?;
        resvg::render(
            &tree,
            Transform::from_scale(SCALE, SCALE),
            &mut canvas.as_mut(),
        );
        canvas.encode_png().map_err(Error::unreadable)
    }
}

/// Writes a range of days as `1 Mar – 7 Mar 2027`.
pub fn date_span(first: Date, last: Date) -> String {
    let start = if first.year() == last.year() {
        "%-d %b"
    } else {
        "%-d %b %Y"
    };
    format!("{} – {}", first.strftime(start), last.strftime("%-d %b %Y"))
}

/// Writes a number as `12,345`.
fn with_separators(number: i64) -> String {
    let sign = if number < 0 { "−" } else { "" };
    format!("{sign}{}", with_thousands(number.unsigned_abs()))
}

const PANEL_HEIGHT: f64 = 104.0;
const PLOT_HEIGHT: f64 = 68.0;
const PLOT_LEFT: f64 = 160.0;
const PLOT_RIGHT: f64 = WIDTH - MARGIN - 44.0;

/// A row for each metric: its total on the left, and its days on the right.
pub fn trends(title: &str, subtitle: &str, (first, last): (Date, Date), panels: &[Panel]) -> Chart {
    let bottom = HEADER + PANEL_HEIGHT * panels.len() as f64;
    let mut chart = Chart::new(title, subtitle, bottom + 34.0);
    for (row, panel) in (0..).zip(panels) {
        draw_panel(
            &mut chart,
            HEADER + PANEL_HEIGHT * f64::from(row) + 22.0,
            panel,
        );
    }
    chart.text(
        (PLOT_LEFT, bottom + 8.0),
        SMALL,
        &first.strftime("%a %-d %b").to_string(),
    );
    chart.text(
        (PLOT_RIGHT, bottom + 8.0),
        SMALL_RIGHT,
        &last.strftime("%a %-d %b").to_string(),
    );
    chart
}

fn draw_panel(chart: &mut Chart, top: f64, panel: &Panel) {
    chart.text((MARGIN, top + 12.0), BODY, panel.label);
    chart.text(
        (MARGIN, top + 42.0),
        TextStyle { size: 26, ..STRONG },
        &with_separators(panel.total),
    );
    if let Some(change) = panel.change.filter(|change| *change != 0.0) {
        let colour = if change < 0.0 { FALL } else { ACCENT };
        chart.text(
            (MARGIN, top + 64.0),
            TextStyle {
                colour,
                weight: 600,
                ..BODY
            },
            &format!("{change:+}%").replace('-', "−"),
        );
    }

    let known = || panel.values.iter().flatten().copied();
    let least = known().min().unwrap_or(0);
    let low = if panel.is_level { least } else { least.min(0) };
    let high = known().max().unwrap_or(0).max(0).max(low + 1);
    let y = |value: i64| top + PLOT_HEIGHT * (high - value) as f64 / (high - low) as f64;
    for mark in [low, high] {
        chart.rectangle(
            (PLOT_LEFT, y(mark) - 0.5),
            (PLOT_RIGHT - PLOT_LEFT, 1.0),
            FAINT,
            1.0,
        );
        chart.text(
            (PLOT_RIGHT + 8.0, y(mark) + 4.0),
            SMALL,
            &with_separators(mark),
        );
    }
    let step = (PLOT_RIGHT - PLOT_LEFT) / panel.values.len() as f64;
    let days = (0..)
        .zip(&panel.values)
        .filter_map(|(day, value)| Some((PLOT_LEFT + step * (f64::from(day) + 0.5), (*value)?)));
    if panel.is_level {
        let points: Vec<_> = days.map(|(x, value)| (x, y(value))).collect();
        chart.line(&points);
        return;
    }
    let width = (step * 0.72).min(36.0);
    for (x, value) in days.filter(|(_, value)| *value != 0) {
        let colour = if value < 0 { FALL } else { ACCENT };
        chart.rectangle(
            (x - width / 2.0, y(value.max(0))),
            (width, (y(value) - y(0)).abs()),
            colour,
            1.0,
        );
    }
}

/// The week's hours, darker where posts did better. The best slot comes first.
pub fn heatmap(title: &str, subtitle: &str, slots: &[HourSlot]) -> Chart {
    const LEFT: f64 = MARGIN + 40.0;
    const COLUMN: f64 = (WIDTH - MARGIN - LEFT) / 24.0;
    const ROW: f64 = 30.0;
    const TOP: f64 = HEADER + 26.0;
    const CELL: (f64, f64) = (COLUMN - 2.0, ROW - 2.0);
    const BOTTOM: f64 = TOP + 7.0 * ROW;
    let mut chart = Chart::new(title, subtitle, BOTTOM + 56.0);
    let best = slots.first().map_or(0, |slot| slot.avg_engagement);

    for hour in (0..24).step_by(3) {
        chart.text(
            (LEFT + COLUMN * f64::from(hour), TOP - 8.0),
            SMALL,
            &format!("{hour:02}:00"),
        );
    }
    for (row, name) in (0..).zip(["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]) {
        let y = TOP + ROW * f64::from(row);
        chart.text((MARGIN, y + 19.0), BODY, name);
        for hour in 0..24 {
            let corner = (LEFT + COLUMN * f64::from(hour), y);
            match slots
                .iter()
                .find(|slot| (slot.day, slot.hour) == ((row + 1) % 7, hour))
            {
                Some(slot) => chart.rectangle(
                    corner,
                    CELL,
                    ACCENT,
                    shade(slot.avg_engagement as f64 / best.max(1) as f64),
                ),
                None => chart.rectangle(corner, CELL, FAINT, 1.0),
            }
        }
    }
    if let Some(HourSlot { weekday, hour, .. }) = slots.first() {
        chart.text(
            (MARGIN, BOTTOM + 29.0),
            TextStyle { size: 14, ..STRONG },
            &format!("Best: {weekday} {hour:02}:00"),
        );
    }

    draw_legend(&mut chart, BOTTOM, best);
    chart
}

fn draw_legend(chart: &mut Chart, bottom: f64, best: i64) {
    let legend = WIDTH - MARGIN - 130.0;
    chart.rectangle((legend - 106.0, bottom + 18.0), (14.0, 14.0), FAINT, 1.0);
    chart.text((legend - 86.0, bottom + 29.0), SMALL, "no posts");
    chart.text((legend - 6.0, bottom + 29.0), SMALL_RIGHT, "0");
    for step in 0..5 {
        chart.rectangle(
            (legend + 16.0 * f64::from(step), bottom + 18.0),
            (14.0, 14.0),
            ACCENT,
            shade(f64::from(step) / 4.0),
        );
    }
    chart.text(
        (legend + 84.0, bottom + 29.0),
        SMALL,
        &with_separators(best),
    );
}

/// The opacity of a cell that did `share` as well as the best one.
fn shade(share: f64) -> f64 {
    0.2 + 0.8 * share
}
