//! Loading settings from a file and from variables.

use super::*;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct PagerConfig {
    enabled: bool,
    #[serde(deserialize_with = "values::duration")]
    timeout: Duration,
}

impl Section for PagerConfig {
    const NAME: &'static str = "pager";
}

fn load(file: &str, variables: &[(&str, &str)]) -> Result<Config> {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("assent.toml");
    std::fs::write(&path, file).unwrap();
    let variables = variables
        .iter()
        .map(|(name, value)| (name.to_string(), value.to_string()))
        .collect();
    let mut loader = Loader::read(Some(&path), variables)?;
    loader.section::<PagerConfig>()?;
    loader.skip("absent");
    loader.finish()
}

#[test]
fn a_section_is_read_from_the_file_and_from_variables() {
    let variables = [("ASSENT_PAGER__ENABLED", "true")];
    let config = load("[pager]\ntimeout = '2m'", &variables).unwrap();
    let pager = config.sections.get::<PagerConfig>().unwrap();
    assert!(pager.enabled);
    assert_eq!(pager.timeout, Duration::from_mins(2));

    let config = load("", &[]).unwrap();
    assert!(config.sections.get::<PagerConfig>().is_none());
}

#[test]
fn a_section_that_this_build_lacks_is_accepted() {
    assert!(load("[absent]\nanything = 1", &[("ASSENT_ABSENT__MORE", "2")]).is_ok());
}

#[test]
fn a_misspelt_section_is_refused_with_the_names_of_all() {
    let error = load("[pagr]\nenabled = true", &[]).unwrap_err().to_string();
    for words in [
        "bad setting in",
        "unknown field `pagr`",
        "`gate`",
        "`pager`",
        "`absent`",
    ] {
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn variables_override_the_file() {
    let file = "\u{feff}public_url = 'https://example.org/bot'\r\n[gate]\r\nttl = \
                '1h'\r\n[agent]\r\nenabled = false\r\n";
    let config = load(
        file,
        &[
            ("ASSENT_GATE__TTL", " 2s"),
            ("ASSENT_AGENT__SUPERVISOR", "False"),
        ],
    )
    .unwrap();
    assert_eq!(config.gate.ttl, Duration::from_secs(2));
    assert!(!config.agent.supervisor && !config.agent.enabled);
    assert_eq!(
        config.base_url().unwrap().as_str(),
        "https://example.org/bot/"
    );
}

#[test]
fn the_home_folder_and_localhost_are_understood() {
    let config = load("data_dir = '~/data'\nlisten = 'localhost:81'", &[]).unwrap();
    assert_eq!(config.data_dir, dirs::home_dir().unwrap().join("data"));
    assert_eq!(config.listen.to_string(), "127.0.0.1:81");
}

#[test]
fn a_bad_setting_is_named() {
    for (file, variables, named) in [
        ("lisen = '127.0.0.1:1'", &[][..], "lisen"),
        ("", &[("ASSENT_GATE__TTI", "2s")], "tti"),
        ("", &[("ASSENT_GATE__TTL", "soon")], "gate.ttl"),
        ("", &[("ASSENT_LISTEN", "8080")], "listen"),
        ("[retention]\nhistory = '3M'", &[], "90d"),
        ("public_url = 'example.org'", &[], "public_url"),
        ("data_dir = ' '", &[], "data_dir"),
        ("", &[("ASSENT_PAGER__TIMEOUT", "soon")], "pager.timeout"),
        ("[pager]\nenabeld = true", &[], "enabeld"),
        ("sections = 1", &[], "sections"),
    ] {
        let error = load(file, variables).unwrap_err().to_string();
        assert!(error.contains(named), "{error}");
    }
}

#[test]
fn secrets_do_not_print() {
    let config = load(
        "",
        &[("ASSENT_DATABASE_URL", "postgres://u:hunter2@db/assent")],
    )
    .unwrap();
    assert!(!format!("{config:?}").contains("hunter2"));
}
