//! Makes the records and files that tests start from.

use std::io::{Cursor, Write};

use assent_adapter::AccountId;
use assent_core::tenancy::{Account, BotId, Member, Org, Role, links, members, orgs, parse_zone};
use assent_store::{RandomId, Reader, Store};
use zip::{ZipWriter, write::SimpleFileOptions};

/// The org of this name, which is created in Berlin's time zone if it is new.
pub async fn org(store: &Store, name: &str) -> Org {
    let mut tx = store.begin().await.unwrap();
    let berlin = parse_zone("Europe/Berlin").unwrap();
    let org = match orgs::named(&mut tx, name).await {
        Ok(org) => org,
        Err(_) => orgs::create(&mut tx, name, berlin).await.unwrap(),
    };
    tx.commit().await.unwrap();
    org
}

/// A new member of the [`org`] of this name.
pub async fn member(store: &Store, org_name: &str, name: &str, role: Role) -> Member {
    let org = org(store, org_name).await;
    let mut tx = store.begin().await.unwrap();
    let member = members::add(&mut tx, &org, name, role).await.unwrap();
    tx.commit().await.unwrap();
    member
}

/// An unlinked account, on a bot of its own that no node runs.
pub async fn account(store: &Store) -> Account {
    let bot = RandomId::generate().to_string().parse::<BotId>().unwrap();
    let mut tx = store.begin().await.unwrap();
    let sql = r#"
        INSERT INTO bots (id, name, platform, profile, settings, updated_at)
        VALUES ($1, $1, 'none', '{"account":"","handle":"","detail":"","next_steps":[]}', $2, 0)"#;
    tx.sql(sql)
        .bind(bot)
        .bind(Vec::<u8>::new())
        .run()
        .await
        .unwrap();
    tx.commit().await.unwrap();
    Account {
        bot,
        id: AccountId::new("1"),
    }
}

/// An [`account`] that is linked to a member.
pub async fn linked_account(store: &Store, member: &Member) -> Account {
    let account = account(store).await;
    let mut tx = store.begin().await.unwrap();
    links::link(&mut tx, &account, None, member).await.unwrap();
    tx.commit().await.unwrap();
    account
}

/// A PDF of one page, which runs `drawing`. That may call the form `/Form`, which runs `form`.
pub fn pdf(drawing: &str, form: &str) -> String {
    let resources = "/Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont \
                     /Helvetica >> >> /XObject << /Form 5 0 R >> >>";
    let stream = |keys: &str, body: &str| {
        format!(
            "<< {keys} /Length {} >>\nstream\n{body}\nendstream",
            body.len()
        )
    };
    let objects = [
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>".to_owned(),
        format!(
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents 4 0 R {resources} >>"
        ),
        stream("", drawing),
        stream("/Type /XObject /Subtype /Form /BBox [0 0 9 9]", form),
    ];
    let mut file = "%PDF-1.4\n".to_owned();
    let mut places = String::new();
    for (number, object) in (1..).zip(objects) {
        places.push_str(&format!("{:010} 00000 n \n", file.len()));
        file.push_str(&format!("{number} 0 obj\n{object}\nendobj\n"));
    }
    let trailer = format!(
        "trailer\n<< /Size 6 /Root 1 0 R >>\nstartxref\n{}\n%%EOF\n",
        file.len()
    );
    format!("{file}xref\n0 6\n0000000000 65535 f \n{places}{trailer}")
}

/// A zip archive of these files, each a name and a text.
pub fn zipped(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        archive
            .start_file(*name, SimpleFileOptions::default())
            .unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// A Word document. Each part is a name, such as `document`, and the XML inside its root.
pub fn docx(parts: &[(&str, &str)]) -> Vec<u8> {
    const NAMESPACES: &str = "\
        xmlns:w='http://schemas.openxmlformats.org/wordprocessingml/2006/main' \
        xmlns:mc='http://schemas.openxmlformats.org/markup-compatibility/2006'";
    let files: Vec<_> = parts
        .iter()
        .map(|(name, xml)| {
            (
                format!("word/{name}.xml"),
                format!("<w:{name} {NAMESPACES}>{xml}</w:{name}>"),
            )
        })
        .collect();
    zipped(&Vec::from_iter(
        files.iter().map(|(name, xml)| (&**name, &**xml)),
    ))
}

/// A text as Windows PowerShell saves it.
pub fn utf16(text: &str) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
}
