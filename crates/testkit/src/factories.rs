//! Makes the records and files that tests start from.

use assent_adapter::AccountId;
use assent_core::tenancy::{Account, BotId, Member, Org, Role, links, members, orgs, parse_zone};
use assent_store::{RandomId, Reader, Store};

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
