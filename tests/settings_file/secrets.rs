//! No secret is shown, none goes to a new place, and no reference reads assent's own.

use assent::{
    admin::{self, Admin},
    comms::reserved_names,
    settings_file::Options,
};
use assent_base::egress::GivenBy;
use assent_commands::{Draft, Target, TypedTarget, tool_sets};
use assent_core::tenancy::Role;
use assent_gate::pack::Inventory;
use assent_store::KEY_FILE;
use assent_testkit::world::assert_says;

use crate::fixture::{API, PRUNE, SECRET, Site, headings, shown};

const GENERATED: &str = "x7Kq92mPz41LwRt8Vb3N";

/// A stored tool as it could be typed, with its secrets.
async fn draft(site: &Site, name: &str) -> Draft {
    let found = tool_sets::definition(&mut &site.store, site.acme.id, name).await;
    Draft::of(&found.unwrap())
}

#[tokio::test]
async fn an_export_hides_a_secret_wherever_it_was_put_and_applying_that_keeps_it() {
    let site = Site::new().await;
    let file = site.save("token.txt", SECRET);
    let api = site.save("api.json", API);
    let tools = [
        format!("--http 'GET https://a.example.org' --header 'X-Team: @{file}'"),
        format!("--http 'GET https://a.example.org' --header 'Cookie: id={SECRET}'"),
        format!("--arg q --http 'GET https://a.example.org' --header 'X-Key: {{q}} {SECRET}'"),
        format!("--http 'GET https://{SECRET}@a.example.org/'"),
        format!("--http 'GET https://ana:{SECRET}@a.example.org/'"),
        format!("--arg q --http 'GET https://a.example.org/?q={{q}}&api_key={SECRET}'"),
        format!("--http 'POST https://hooks.example.org/T01/{GENERATED}'"),
        format!(
            r#"--arg n:int --http 'POST https://a.example.org' --body '{{"n": {{n}}, "password": "{SECRET} two"}}'"#
        ),
        format!("--env SECRET_KEY_BASE={SECRET} -- /bin/echo"),
        format!("--env STORE=postgres://ana:{SECRET}@db/app -- /bin/echo"),
        format!("--env PLAIN=@{file} -- /bin/echo {SECRET}"),
        format!("--preview '/bin/echo --token {SECRET}' -- /bin/echo"),
        format!("-- /bin/echo --password={SECRET}"),
        format!("-- /bin/echo --api-key {SECRET}"),
        format!("-- /bin/echo -u ana:{SECRET}"),
        format!("-- /bin/echo -H 'Authorization: Bearer {SECRET}'"),
        format!("-- /bin/sh -c 'TOKEN={SECRET} ./ship'"),
        format!("-- /bin/echo {GENERATED}"),
    ];
    for (number, flags) in tools.iter().enumerate() {
        site.run(&format!("tool add t{number} {flags}")).await;
    }
    site.run(&format!(
        "tool import desk {api} --header 'X-Team: @{file}'"
    ))
    .await;
    site.run(&format!("guardrail set output block --pattern {GENERATED}"))
        .await;

    let exported = site.export().await;
    assert!(
        !exported.contains(SECRET) && !exported.contains(GENERATED),
        "{exported}"
    );
    assert_says(&exported, &["?q={q}&api_key=[secret]"]);
    let again = site.try_file(&exported, PRUNE).await.unwrap();
    assert_eq!(headings(&again), [""; 0]);

    // Each is stored anew, with the secret that it had.
    let mut before = Vec::new();
    for number in 0..tools.len() {
        before.push(draft(&site, &format!("t{number}")).await);
    }
    let table = regex::Regex::new(r"(?m)^\[(tools|imports)\.\w+\]$").unwrap();
    let edited = table.replace_all(&exported, "$0\ntimeout = '5m'");
    let applied = site.try_file(&edited, PRUNE).await.unwrap();
    assert_eq!(applied.changes.len(), tools.len() + 1);
    assert!(!shown(&applied).contains(SECRET));
    for earlier in before {
        assert_eq!(texts(&draft(&site, &earlier.name).await), texts(&earlier));
    }
    assert_eq!(draft(&site, "desk__list").await.headers[0].value, SECRET);
    assert!(!site.export().await.contains(SECRET));
}

/// All that a tool runs or sends.
pub fn texts(draft: &Draft) -> Vec<String> {
    let mut texts = match &draft.target {
        TypedTarget::Program(words) => words.clone(),
        TypedTarget::Http(call) => vec![call.clone()],
    };
    let values = draft.headers.iter().chain(&draft.env);
    let mut values: Vec<_> = values
        .map(|it| format!("{}={}", it.name, it.value))
        .collect();
    values.sort();
    texts.extend(values);
    texts.extend(draft.preview.iter().chain(&draft.body).cloned());
    texts.extend(draft.arguments.iter().cloned());
    texts
}

#[tokio::test]
async fn a_referenced_secret_is_used_and_then_shown_nowhere() {
    let mut site = Site::new().await;
    let ana = site.member("ana", Role::Admin).await;
    let file = "[tools.say]\nread_only = true\ncommand = ['/bin/echo', 'is [secret env:TOKEN]']";
    let applied = site.apply(file).await;
    assert_eq!(texts(&draft(&site, "say").await)[1], format!("is {SECRET}"));
    let everything = [
        shown(&applied),
        site.export().await,
        site.run("tool show say").await.to_string(),
        site.say(&ana, "/say").await,
    ];
    for text in everything {
        assert_says(&text, &["is ", "secret"]);
        assert!(!text.contains(SECRET), "{text}");
    }

    assert!(site.apply(file).await.changes.is_empty());
    site.variables
        .insert("TOKEN".into(), "abracadabra\n".into());
    let rotated = shown(&site.apply(file).await);
    assert_eq!(
        rotated.lines().nth(1),
        Some("  Note: the secret in command has a new value")
    );
    assert_eq!(texts(&draft(&site, "say").await)[1], "is abracadabra");
}

#[tokio::test]
async fn a_secret_that_is_left_out_follows_no_new_host_or_program() {
    let site = Site::new().await;
    site.save("api.json", API);
    site.apply(
        "[tools.call]\nhttp = 'GET https://a.example.org/one'\nheaders = { X-Key = 'env:TOKEN' }
         [tools.own]\ncommand = ['/bin/echo', 'first']\nenv = { KEY = 'env:TOKEN' }
         [tools.shell]\ncommand = ['/bin/sh', 'ship.sh']\nenv = { KEY = 'env:TOKEN' }
         [imports.desk]\nsource = 'api.json'\nheaders = { X-Key = 'env:TOKEN' }",
    )
    .await;
    let exported = site.export().await;
    for (old, new) in [
        ("a.example.org", "b.example.org"),
        ("https://a.example.org", "http://a.example.org"),
        ("a.example.org", "a.example.org @b.example.org"),
        ("/bin/echo", "/bin/cat"),
        ("first", "https://b.example.org"),
        ("ship.sh", "other.sh"),
        ("[tools.own]", "[tools.own]\npreview = '/bin/cat'"),
        (
            "[imports.desk]",
            "[imports.desk]\nbase_url = 'https://b.example.org'",
        ),
    ] {
        let refusal = site.refusal_of(&exported.replace(old, new), false).await;
        assert_says(
            &refusal,
            &["kept only while its host or program is unchanged"],
        );
    }
    let renamed = site
        .refusal_of(&exported.replace("X-Key", "X-Other"), false)
        .await;
    assert_says(&renamed, &["headers.X-Other", "none is stored"]);

    let edited = exported.replace("/one", "/two").replace("first", "second");
    let applied = site.try_file(&edited, Options::default()).await.unwrap();
    assert_eq!(
        headings(&applied),
        ["change tools call", "change tools own"]
    );
    assert_eq!(draft(&site, "call").await.headers[0].value, SECRET);

    site.save("api.json", &API.replace("desk.example", "b.example"));
    assert_says(
        &site.refusal_of(&edited, false).await,
        &["imports.desk", "kept only while"],
    );
}

#[tokio::test]
async fn a_reference_reads_nothing_of_assents_own() {
    let mut site = Site::new().await;
    let key_file = site.config.data_dir.join(KEY_FILE);
    let key = std::fs::read_to_string(&key_file).unwrap();
    std::os::unix::fs::symlink(&site.config.data_dir, site.path("link")).unwrap();
    site.save("copy.env", &format!("KEY={key}"));
    site.variables
        .insert("ASSENT_LISTEN".into(), "127.0.0.1:1".into());
    site.variables.insert("ALIAS".into(), key);
    site.variables.insert("WITHHELD".into(), String::new());
    let header = |value: &str| {
        format!("[tools.a]\nhttp = 'GET https://a.example.org'\nheaders = {{ X = '{value}' }}")
    };
    let own_file = format!("@{}", key_file.display());
    let linked = format!("@link/{KEY_FILE}");
    for value in [
        "env:ASSENT_LISTEN",
        "env:ALIAS",
        "@copy.env",
        &own_file,
        &linked,
    ] {
        let refusal = site.refusal(&header(value)).await;
        assert_says(&refusal, &["line 4, tools.a.headers.X", "assent's own"]);
    }
    let as_text = site.refusal(&format!("[prompts]\na = '{linked}'")).await;
    assert_says(&as_text, &["assent's own"]);
    let as_source = site
        .refusal(&format!("[imports.a]\nsource = 'link/{KEY_FILE}'"))
        .await;
    assert_says(&as_source, &["assent's own"]);
    assert_says(&site.refusal(&header("env:WITHHELD")).await, &["is empty"]);
    assert_says(&site.refusal(&header("env:UNSET")).await, &["is not set"]);
}

#[tokio::test]
async fn a_secret_that_is_written_out_gets_a_warning() {
    let site = Site::new().await;
    let file =
        |value: &str| format!("[tools.a]\nhttp = 'GET https://a.example.org/?token={value}'");
    assert_says(
        &shown(&site.apply(&file("hunter22")).await),
        &["http seems to hold a secret"],
    );
    let by_reference = site.apply(&file("[secret env:TOKEN]")).await;
    assert!(!shown(&by_reference).contains("seems"));
}

#[tokio::test]
async fn a_host_that_an_admin_gave_stays_behind_the_guard() {
    let site = Site::new().await;
    site.run("tool add call --http 'GET https://a.example.org/one'")
        .await;
    let admin = Admin::operator(&site.store, &site.acme);
    let reserved = reserved_names(&Inventory::empty(&site.store));
    let checked = admin::custom_tools::check(&admin, &reserved, &draft(&site, "call").await);
    let (mut definition, _) = checked.unwrap();
    if let Target::Http(request) = &mut definition.target {
        request.given_by = GivenBy::Tenant;
    }
    let set = tool_sets::ToolSet::of_one(definition);
    admin::custom_tools::import(&admin, set).await.unwrap();

    site.apply("[tools.call]\nhttp = 'GET https://a.example.org/two'")
        .await;
    let stored = tool_sets::definition(&mut &site.store, site.acme.id, "call").await;
    let Target::Http(request) = stored.unwrap().target else {
        panic!("it is a call")
    };
    assert_eq!(request.path_outline(), "/two");
    assert!(matches!(request.given_by, GivenBy::Tenant));
}
