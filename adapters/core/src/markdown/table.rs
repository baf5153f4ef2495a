//! Tables as paragraphs, since most platforms have no tables, or as rows for those that do.

use pulldown_cmark::{Event, Tag, TagEnd};

/// A longer heading, in bytes, is not repeated for every row.
const MAX_LABEL_BYTES: usize = 80;

type Cell<'a> = Vec<Event<'a>>;
type Row<'a> = Vec<Cell<'a>>;

/// Reads a table to its end. A narrow one becomes a line for each row; a wide one, a paragraph for
/// each row, with each value labelled by its column's heading.
pub(super) fn flatten<'a>(events: &mut impl Iterator<Item = Event<'a>>) -> Vec<Event<'a>> {
    let mut rows = read(events).into_iter();
    let head = rows.next().unwrap_or_default();
    let labels: Vec<_> = head.iter().map(|cell| words(cell)).collect();
    let wide = labels.len() > 2 && labels.iter().all(|label| label.len() <= MAX_LABEL_BYTES);
    if wide && rows.len() > 0 {
        return rows.flat_map(|row| record(&labels, row)).collect();
    }
    let lines = std::iter::once(within(Tag::Strong, line(head))).chain(rows.map(line));
    within(
        Tag::Paragraph,
        lines.collect::<Vec<_>>().join(&Event::HardBreak),
    )
}

/// Reads a table to its end. Each row becomes a line, with tabs only between its cells.
pub(super) fn with_tabs<'a>(events: &mut impl Iterator<Item = Event<'a>>) -> Vec<Event<'a>> {
    let mut rows = read(events);
    for event in rows.iter_mut().flatten().flatten() {
        if let Event::Text(text) | Event::Code(text) | Event::InlineHtml(text) = event {
            *text = text.replace(['\t', '\r', '\n'], " ").into();
        }
    }
    let tab = Event::Text("\t".into());
    let lines: Vec<_> = rows.iter().map(|row| row.join(&tab)).collect();
    lines.join(&Event::HardBreak)
}

fn read<'a>(events: &mut impl Iterator<Item = Event<'a>>) -> Vec<Row<'a>> {
    let mut rows = Vec::new();
    let mut row = Vec::new();
    let mut cell = Vec::new();
    for event in events {
        match event {
            Event::End(TagEnd::Table) => break,
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => rows.push(std::mem::take(&mut row)),
            Event::End(TagEnd::TableCell) => row.push(std::mem::take(&mut cell)),
            Event::Start(Tag::TableHead | Tag::TableRow | Tag::TableCell) => {}
            event => cell.push(event),
        }
    }
    rows
}

fn line(row: Row<'_>) -> Vec<Event<'_>> {
    row.join(&Event::Text(" | ".into()))
}

fn record<'a>(labels: &[String], row: Row<'a>) -> Vec<Event<'a>> {
    let mut lines = Vec::new();
    for (label, mut cell) in labels.iter().zip(row).filter(|(_, cell)| !cell.is_empty()) {
        if !label.is_empty() {
            cell.insert(0, Event::Text(format!("{label}: ").into()));
        }
        lines.push(if lines.is_empty() {
            within(Tag::Strong, cell)
        } else {
            cell
        });
    }
    within(Tag::Paragraph, lines.join(&Event::HardBreak))
}

fn within<'a>(tag: Tag<'a>, mut events: Vec<Event<'a>>) -> Vec<Event<'a>> {
    events.push(Event::End(tag.to_end()));
    events.insert(0, Event::Start(tag));
    events
}

fn words(cell: &[Event<'_>]) -> String {
    let texts = cell.iter().filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) | Event::InlineHtml(text) => Some(&**text),
        _ => None,
    });
    texts.collect()
}
