//! `assent member import`

mod table;

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use assent_base::{clock::spell_duration, text::count};
use assent_core::{
    audit::spreadsheet,
    delivery::bots::{self, Bot},
    tenancy::{Org, codes, invitations},
};
use assent_store::Store;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::{OrgFlag, Report};
use crate::admin::{
    self,
    import::{Imported, WayIn},
};

const SHOWN_COLUMNS: [&str; 5] = ["name", "role", "groups", "timezone", "way_in"];
const SAVED_COLUMNS: [&str; 4] = ["name", "way_in", "code", "expires_at"];

#[derive(clap::Args)]
pub struct Import {
    /// It has a column `name`, and may have `role`, `groups`, `timezone` and `account`
    file: PathBuf,
    /// The bot whose platform the column `account` is of [default: the org's only bot]
    #[arg(long, value_name = "NAME")]
    bot: Option<String>,
    /// Also save each person's way in to this new CSV file, for a mail merge
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    org: OrgFlag,
}

impl Import {
    pub async fn run(self, store: &Store) -> Result<Report> {
        let admin = self.org.admin(store).await?;
        let table = table::read(&self.file)
            .with_context(|| format!("cannot import {}", self.file.display()))?;
        let has_accounts = table.rows.iter().any(|row| !row.account.is_empty());
        let bot = match has_accounts {
            true => Some(self.choose_bot(store, admin.org()).await?),
            false => None,
        };
        // Made first, so that a path that cannot be written imports nobody.
        let draft = self.out.as_deref().map(draft_beside).transpose()?;
        let imported = admin::import::run(&admin, &table.rows, bot.as_ref()).await?;

        let rows: Vec<_> = imported
            .iter()
            .map(|it| describe(it, bot.as_ref()))
            .collect();
        if let Some((draft, path)) = draft.zip(self.out.as_deref()) {
            save(draft, path, &rows).with_context(|| {
                format!(
                    "imported everyone, but cannot write {}; import again",
                    path.display()
                )
            })?;
        }
        let listed = Report::table(rows, &SHOWN_COLUMNS, "");
        let text = format!("{}\n\n{}", listed.text, summary(&imported, admin.org()));
        let ignored = &table.ignored_columns;
        let warning = format!("these columns were not read: {}", ignored.join(", "));
        let report = Report::new(json!({ "members": listed.json }), text);
        Ok(report.warning((!ignored.is_empty()).then_some(warning)))
    }

    async fn choose_bot(&self, mut store: &Store, org: &Org) -> Result<Bot> {
        let mut bots = match &self.bot {
            Some(name) => vec![bots::named(&mut store, name).await?],
            None => bots::all(&mut store).await?,
        };
        bots.retain(|bot| bot.serves(org.id));
        match <[Bot; 1]>::try_from(bots) {
            Ok([only]) => Ok(only),
            Err(_) => bail!(
                "the file has accounts: say with --bot which of {}'s bots they are on",
                org.name
            ),
        }
    }
}

fn describe(imported: &Imported, bot: Option<&Bot>) -> Value {
    let member = &imported.member;
    let (way_in, code, expires_at) = match &imported.way_in {
        Some(WayIn::Code(code, until)) => (
            format!("connect {code}"),
            Some(code.to_string()),
            Some(until),
        ),
        Some(WayIn::Invitation(until)) => {
            let handle = bot.map_or("the bot", |bot| &bot.profile.0.handle);
            (format!("write to {handle}"), None, Some(until))
        }
        None => ("has connected before".to_owned(), None, None),
    };
    json!({
        "name": member.name,
        "role": member.role,
        "groups": member.groups,
        "timezone": member.zone().iana_name(),
        "added": imported.is_new,
        "way_in": way_in,
        "code": code,
        "expires_at": expires_at,
    })
}

fn summary(imported: &[Imported], org: &Org) -> String {
    let added = imported.iter().filter(|it| it.is_new).count();
    let mut text = format!("Added {} to {}.", count(added, "member"), org.name);
    if added < imported.len() {
        text.push_str(&format!(" Already there: {}.", imported.len() - added));
    }
    let ways_in = || imported.iter().filter_map(|it| it.way_in.as_ref());
    if ways_in().any(|it| matches!(it, WayIn::Code(..))) {
        text.push_str(&format!(
            "\nEach person sends their own code to the bot in a direct chat, within {}. \
             Import the file again for new codes.",
            spell_duration(codes::LIFETIME)
        ));
    }
    if ways_in().any(|it| matches!(it, WayIn::Invitation(_))) {
        text.push_str(&format!(
            "\nEach account of the file is sent its code when it writes to the bot, within {}.",
            spell_duration(invitations::LIFETIME)
        ));
    }
    text
}

/// A file that only its owner can read, in the folder of `path`.
fn draft_beside(path: &Path) -> Result<NamedTempFile> {
    ensure!(
        !path.exists(),
        "{} exists already; give --out a new name",
        path.display()
    );
    let path = std::path::absolute(path)?;
    NamedTempFile::new_in(path.parent().unwrap_or(&path))
        .with_context(|| format!("cannot write {}", path.display()))
}

fn save(mut draft: NamedTempFile, path: &Path, rows: &[Value]) -> Result<()> {
    let cells =
        |row: &Value| SAVED_COLUMNS.map(|it| row[it].as_str().unwrap_or_default().to_owned());
    let header = SAVED_COLUMNS.map(str::to_owned);
    // Without this mark, Excel does not read the file as UTF-8.
    draft.write_all("\u{feff}".as_bytes())?;
    draft.write_all(&spreadsheet(
        std::iter::once(header).chain(rows.iter().map(cells)),
    )?)?;
    draft.persist_noclobber(path)?;
    Ok(())
}
