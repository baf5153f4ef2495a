//! What is refused or warned of as a tool is added.

use assent_base::egress::GivenBy;
use assent_commands::Draft;
use assent_testkit::world::assert_says;
use serde_json::json;

use super::{Scripts, http_tool, named};

/// The warnings, or the refusal after `refused: `.
fn verdict(draft: &Draft) -> String {
    match draft.check(GivenBy::Operator) {
        Ok((_, warnings)) => warnings.join("; "),
        Err(refusal) => format!("refused: {refusal}"),
    }
}

#[test]
fn an_argument_has_a_type_and_a_default() {
    let pattern = |it: &str| format!("^(?:{it})$");
    for (typed, schema) in [
        ("a", json!({ "type": "string" })),
        ("a=", json!({ "type": "string", "default": "" })),
        ("a=x:y=z", json!({ "type": "string", "default": "x:y=z" })),
        ("a:text=007", json!({ "type": "string", "default": "007" })),
        ("a: INT=-3", json!({ "type": "integer", "default": -3 })),
        ("a:number=0.5", json!({ "type": "number", "default": 0.5 })),
        ("a:bool=True", json!({ "type": "boolean", "default": true })),
        (
            "a:1 | 2=2",
            json!({ "type": "string", "enum": ["1", "2"], "default": "2" }),
        ),
        (
            "a:/x=y|z/",
            json!({ "type": "string", "pattern": pattern("x=y|z") }),
        ),
        (
            "a:/[a-z/=]+/=b/=c/",
            json!({ "type": "string", "pattern": pattern("[a-z/=]+"), "default": "b/=c/" }),
        ),
    ] {
        let draft = http_tool(&[typed], "https://example.org/{a}");
        let (definition, _) = draft.check(GivenBy::Operator).unwrap();
        let argument = &definition.arguments[0];
        assert_eq!(argument.is_required, schema.get("default").is_none());
        assert_eq!(argument.schema, schema, "{typed}");
    }
    for (typed, cause) in [
        ("a:date", "is no type"),
        ("a:int=many", "does not fit"),
        ("a:x|y=z", "does not fit"),
        ("a:x||y", "empty"),
        ("a:/x)|(y/", "pattern is unfit"),
        ("my arg", "cannot name"),
    ] {
        let draft = http_tool(&[typed], "https://example.org/{a}");
        assert_says(&verdict(&draft), &["refused", cause]);
    }
}

/// Stand-ins for these programs are on the tool's `PATH`. None is run.
fn verdict_on_line(scripts: &Scripts, argument: &str, line: &str) -> String {
    let draft = Draft {
        env: vec![named("PATH", scripts.path().to_str().unwrap())],
        ..scripts.tool(&[argument], line)
    };
    verdict(&draft)
}

fn stand_ins() -> Scripts {
    let scripts = Scripts::new();
    for name in [
        "sh", "bash", "jq", "awk", "kubectl", "docker", "ssh", "env", "python3", "curl",
    ] {
        scripts.script(name, "");
    }
    scripts
}

#[test]
fn a_programs_own_braces_are_left_alone() {
    let scripts = stand_ins();
    for line in [
        "jq --arg v {v} '{name: .name, v: $v}' file",
        "awk -v v={v} '{ print $1 } {{v}}' file",
        "kubectl get node {v} -o 'jsonpath={range .items[*]}{.metadata.name}{end}'",
        "docker inspect --format '{{range .Mounts}}{{.Source}}{{end}}' {v}",
        "curl -w '%{http_code}' --url {v}",
        r#"sh -c 'echo "${HOME}" "$1"' sh {v}"#,
        "python3 -u tool.py -c {v}",
        "env STAGE={v} ./deploy.sh",
    ] {
        assert_eq!(verdict_on_line(&scripts, "v", line), "", "{line}");
    }
}

#[test]
fn text_is_refused_where_it_would_be_code() {
    let scripts = stand_ins();
    for line in [
        "sh -c 'echo {v}'",
        "bash -euo pipefail -c 'echo {v}'",
        "env A=1 bash -lc 'echo {v}'",
        "docker exec web sh -c 'echo {v}'",
        "bash -uo pipefail -c 'echo {v}'",
        "kubectl exec web -- bash -l -c 'cat {v}'",
        "docker exec web bash -euo pipefail -c 'echo {v}'",
        "docker run web ruby -r json -e 1 -e 'p {v}'",
        "docker run web php -d a=b -r 'echo {v};'",
        "python3 -c 'print({v})'",
        "awk -F , '/{v}/' file",
        "jq -r .{v} file",
        "ssh prod ./deploy {v}",
        "env {v}",
    ] {
        assert_says(
            &verdict_on_line(&scripts, "v", line),
            &["refused", "run as code"],
        );
        assert_eq!(verdict_on_line(&scripts, "v:a|b", line), "", "{line}");
        assert!(verdict_on_line(&scripts, "v:/[a-z]+/", line).starts_with("{v} is run as code"));
    }
}

#[test]
fn a_mistake_in_a_command_line_is_named() {
    let scripts = stand_ins();
    scripts.write("plain.sh", "");
    for (line, expected) in [
        ("./deploy.sh {v} {w}", "refused: {w} names no argument"),
        (
            "./deploy.sh --tag={w}",
            "refused: {w} names no argument, and",
        ),
        ("awk '{print}' {v}", "{print} names no argument, so"),
        ("./deploy.sh", "the argument v changes nothing"),
        ("./deploy.sh {v} | tee", "there is no shell"),
        (
            "./{v}.sh",
            "refused: a value cannot be part of the program's",
        ),
        ("./gone.sh {v}", "refused: there is no ./gone.sh in"),
        (
            "gone {v}",
            "refused: there is no program named gone in PATH",
        ),
        ("./plain.sh {v}", "refused: ./plain.sh is not executable"),
        ("plain.sh {v}", "refused: plain.sh is not in PATH"),
    ] {
        let verdict = verdict_on_line(&scripts, "v", line);
        assert!(verdict.starts_with(expected), "{line}: {verdict}");
    }
}

#[test]
fn a_value_cannot_choose_a_host_a_name_or_a_key() {
    let call = |line: &str| http_tool(&["v"], line);
    let with_body = |body: &str| Draft {
        body: Some(body.into()),
        ..call("POST https://example.org/")
    };
    let with_header = |name: &str| Draft {
        headers: vec![named(name, "{v}")],
        ..call("POST https://example.org/")
    };
    let previewed_elsewhere = Draft {
        preview: Some("GET https://example.com/{v}".into()),
        ..call("POST https://example.org/{v}")
    };
    for (draft, cause) in [
        (call("GET https://{v}.example.org/"), "part of the host"),
        (call("GET https://example.org{v}"), "part of the host"),
        (call("GET https://example.org/?a=1&{v}"), "parameter's name"),
        (call("GET https://example.org/{w}"), "{w} names no argument"),
        (call("FETCH https://example.org/{v}"), "A method is"),
        (call("GET example.org/{v}"), "METHOD URL"),
        (call("GET ftp://example.org/{v}"), "not an http"),
        (with_body("{{v}: 1}"), "part of a key"),
        (with_body(r#"{"a{v}": 1}"#), "part of a key"),
        (with_body(r#"{"a": 1{v}}"#), "not JSON"),
        (with_body(r#"{"a": "\{v}"}"#), "not JSON"),
        (with_body(r#"{"a": {w}}"#), "{w} names no argument"),
        (with_header("Host"), "cannot be set"),
        (with_header("X-HTTP-Method-Override"), "cannot be set"),
        (previewed_elsewhere, "on the host"),
    ] {
        assert_says(&verdict(&draft), &["refused", cause]);
    }
}
