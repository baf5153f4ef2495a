//! Reads the list of people from a CSV file, as spreadsheets save one.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use assent_base::text::{one_line, read_file};
use assent_core::tenancy::name_key;

use crate::admin::import::Row;

const MAX_PEOPLE: usize = 10_000;
const MAX_MEGABYTES: u64 = 10;
/// Which of these a spreadsheet writes depends on its owner's country.
const SEPARATORS: [u8; 3] = [b',', b';', b'\t'];
/// How many rows are searched for the header. A title or an export's details may come first.
const HEADER_WITHIN: usize = 20;
/// Read as one more line. No text holds it, and a quotation mark that is never closed swallows it.
const END: &str = "\0";

pub struct Table {
    pub rows: Vec<Row>,
    pub ignored_columns: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Name,
    Role,
    Groups,
    Timezone,
    Account,
}

impl Column {
    fn titled(title: &str) -> Option<Self> {
        match name_key(title)
            .replace([' ', '_', '-'], "")
            .trim_end_matches('s')
        {
            "name" | "fullname" => Some(Self::Name),
            "role" => Some(Self::Role),
            "group" => Some(Self::Groups),
            "timezone" | "zone" | "tz" => Some(Self::Timezone),
            "account" | "accountid" => Some(Self::Account),
            _ => None,
        }
    }
}

/// One row of the file, with no empty cells at its end.
struct Record {
    line: u64,
    cells: Vec<String>,
}

impl Record {
    fn is_header(&self) -> bool {
        self.cells
            .iter()
            .any(|cell| Column::titled(cell) == Some(Column::Name))
    }
}

pub fn read(path: &Path) -> Result<Table> {
    let size = path.metadata()?.len();
    ensure!(
        size <= MAX_MEGABYTES * 1_000_000,
        "it is larger than {MAX_MEGABYTES} MB"
    );
    let text = format!("{}\n{END}", read_file(path)?);
    let has_header = |separator: &u8| {
        records(&text, *separator)
            .take(HEADER_WITHIN)
            .any(|record| record.is_header())
    };
    let separator = SEPARATORS.into_iter().find(has_header).context(
        "it has no column `name`; its first line should be like name,role,groups,timezone",
    )?;
    let mut records = records(&text, separator).skip_while(|record| !record.is_header());
    let header = records.next().context("it has no header")?;
    let mut body: Vec<_> = records.take(MAX_PEOPLE + 2).collect();
    ensure!(
        body.len() <= MAX_PEOPLE + 1,
        "it has more than {MAX_PEOPLE} people; split it"
    );
    let last = body.pop();
    if last.as_ref().is_none_or(|last| last.cells != [END]) {
        bail!(
            "line {}: a quotation mark is never closed",
            last.unwrap_or(header).line
        );
    }
    ensure!(!body.is_empty(), "it has nobody under its header");

    let mut columns = Vec::new();
    let mut ignored_columns = Vec::new();
    for title in &header.cells {
        let column = Column::titled(title);
        let is_repeat = column.is_some() && columns.contains(&column);
        ensure!(
            !is_repeat,
            "line {}: the column {title:?} is there twice",
            header.line
        );
        if column.is_none() && !title.is_empty() {
            ignored_columns.push(one_line(title));
        }
        columns.push(column);
    }
    Ok(Table {
        rows: body
            .into_iter()
            .map(|record| row(record, &columns))
            .collect(),
        ignored_columns,
    })
}

/// The rows that are not blank.
fn records(text: &str, separator: u8) -> impl Iterator<Item = Record> {
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text.as_bytes());
    // Flexible reading of text in memory has no way to fail.
    reader.into_records().flatten().filter_map(|record| {
        let mut cells: Vec<_> = record.iter().map(|cell| cell.trim().to_owned()).collect();
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty())? + 1);
        // A record's position is that of any empty lines before it.
        let start = record.position()?;
        let from_start = text.as_bytes().get(start.byte() as usize..)?;
        let empty_lines = from_start.iter().take_while(|byte| **byte == b'\n').count();
        Some(Record {
            line: start.line() + empty_lines as u64,
            cells,
        })
    })
}

fn row(record: Record, columns: &[Option<Column>]) -> Row {
    let mut row = Row {
        line: record.line,
        ..Row::default()
    };
    if record.cells.len() > columns.len() {
        let fault = "it has more cells than the header; put a list of groups in quotation marks";
        row.fault = Some(fault.to_owned());
    }
    for (cell, column) in record.cells.into_iter().zip(columns) {
        match column {
            // A spreadsheet curls the apostrophe of a name as it is typed.
            Some(Column::Name) => row.name = cell.replace('’', "'"),
            Some(Column::Role) => row.role = cell,
            Some(Column::Groups) => row.groups = cell,
            Some(Column::Timezone) => row.timezone = cell,
            Some(Column::Account) => row.account = cell,
            None => {}
        }
    }
    row
}
