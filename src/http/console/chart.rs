//! A figure over days, as bars or a line.

use askama::Template;
use jiff::civil::Date;

use super::parts::Html;

/// The drawing is stretched to its box, so these units are shares of it.
const SIZE: f64 = 100.0;
/// Of a day's width.
const BAR: f64 = 0.7;

#[derive(Template)]
#[template(path = "console/chart.html")]
struct Chart<'a> {
    label: &'a str,
    is_level: bool,
    points: Vec<Point>,
    width: f64,
    scale: [String; 2],
    ends: [String; 2],
}

struct Point {
    x: f64,
    y: f64,
    says: String,
}

/// Daily amounts are bars from zero. A level, such as followers, is a line between its least and
/// its most.
pub fn chart(
    label: &str,
    days: &[(Date, Option<f64>)],
    is_level: bool,
    spell: impl Fn(f64) -> String,
) -> Html {
    let known = || days.iter().filter_map(|(_, value)| *value);
    let most = known().fold(0.0, f64::max);
    let least = if is_level {
        known().fold(most, f64::min)
    } else {
        0.0
    };
    let step = SIZE / days.len() as f64;
    let name = |day: &Date| day.strftime("%-d %b").to_string();
    let points = days
        .iter()
        .enumerate()
        .filter_map(|(position, (day, value))| {
            let share = if most > least {
                ((*value)? - least).max(0.0) / (most - least)
            } else {
                f64::from(is_level) / 2.0
            };
            let says = format!("{}: {}", name(day), spell((*value)?));
            Some(Point {
                x: step * (position as f64 + (1.0 - BAR) / 2.0),
                y: SIZE * (1.0 - share),
                says,
            })
        });
    let ends =
        [days.first(), days.last()].map(|end| end.map(|(day, _)| name(day)).unwrap_or_default());
    let scale = [spell(most), spell(least)];
    Html::of(&Chart {
        label,
        is_level,
        points: points.collect(),
        width: step * BAR,
        scale,
        ends,
    })
}
