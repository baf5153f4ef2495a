//! Reads all that `assent knowledge add` is given, before any of it is added.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use assent_base::egress::GivenBy;
use assent_core::{files::extension_of, say::file_kinds};
use assent_knowledge::{
    ChunkedText, Knowledge,
    documents::{self, Document},
    sources::MAX_ORG_CHUNKS,
};
use indicatif::ProgressBar;

use super::folder::{Skipped, documents_in};

/// The documents of one command.
#[derive(Default)]
pub struct Batch {
    /// Each document's origin, and its text.
    pub texts: Vec<(String, ChunkedText)>,
    pub skipped: Vec<Skipped>,
    chunks: i64,
}

impl Batch {
    /// Fails if a file or a page that is named cannot be read. One that is found in a folder is
    /// skipped instead.
    pub async fn read(
        knowledge: &Knowledge,
        typed: &[String],
        title: Option<&str>,
        bar: ProgressBar,
    ) -> Result<Self> {
        let mut batch = Self::default();
        bar.set_length(typed.len() as u64);
        for typed in typed {
            let path = Path::new(typed);
            if typed.contains("://") {
                let url = documents::address(typed)?;
                let page = Document::fetch(&url, GivenBy::Operator).await?;
                batch.push(url.to_string(), knowledge.read(page, title).await?)?;
            } else if path.is_dir() {
                batch.read_folder(knowledge, path, &bar).await?;
            } else {
                batch.push(origin_of(path)?, read_file(knowledge, path, title).await?)?;
            }
            bar.inc(1);
        }
        Ok(batch)
    }

    async fn read_folder(
        &mut self,
        knowledge: &Knowledge,
        folder: &Path,
        bar: &ProgressBar,
    ) -> Result<()> {
        let shown = folder.display().to_string();
        // On a Mac, some documents are folders.
        if extension_of(&shown) == "pages" {
            bail!("cannot read {shown}: {}", file_kinds::is_pages());
        }
        let mut skipped = Vec::new();
        let paths = documents_in(folder, &mut skipped)?;
        bar.inc_length(paths.len() as u64);
        let count_before = self.texts.len();
        for path in paths {
            match read_file(knowledge, &path, None).await {
                Ok(text) => self.push(origin_of(&path)?, text)?,
                Err(error) => skipped.push(Skipped::new(&path, error.root_cause())),
            }
            bar.inc(1);
        }
        if self.texts.len() == count_before {
            let reasons: String = skipped.iter().map(|it| format!("\n  {it}")).collect();
            bail!("{shown} holds no document that can be read{reasons}");
        }
        self.skipped.append(&mut skipped);
        Ok(())
    }

    fn push(&mut self, origin: String, text: ChunkedText) -> Result<()> {
        self.chunks += text.chunks().len() as i64;
        ensure!(
            self.chunks <= MAX_ORG_CHUNKS,
            "an org's documents have {MAX_ORG_CHUNKS} chunks at most, and these make more"
        );
        self.texts.push((origin, text));
        Ok(())
    }
}

fn origin_of(path: &Path) -> Result<String> {
    Ok(std::path::absolute(path)?.display().to_string())
}

async fn read_file(knowledge: &Knowledge, path: &Path, title: Option<&str>) -> Result<ChunkedText> {
    let cannot = || format!("cannot read {}", path.display());
    let about = tokio::fs::metadata(path).await.with_context(cannot)?;
    ensure!(about.is_file(), "{} is not a file", path.display());
    documents::check_size(about.len()).with_context(cannot)?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let bytes = tokio::fs::read(path).await.with_context(cannot)?;
    let document = Document::new(&name, bytes.into());
    knowledge
        .extract(document, title)
        .await
        .with_context(cannot)
}
