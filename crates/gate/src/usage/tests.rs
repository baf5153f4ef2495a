use assent_core::catalogue::Locale;
use async_trait::async_trait;
use serde_json::{Value, json};

use super::*;
use crate::{Caller, Effect, Output, Owner, Read, Spec, Tool, ToolResult};

struct Echo;

#[async_trait]
impl Read for Echo {
    async fn read(&self, _: &Caller, args: Value, _: &Output) -> ToolResult<Value> {
        Ok(args)
    }
}

fn tool(properties: Value, required: &[&str]) -> Tool {
    let spec = Spec {
        name: "deploy".into(),
        owner: Owner::OPS,
        description: String::new(),
        schema: json!({ "type": "object", "properties": properties, "required": required }),
    };
    Tool::new(spec, Effect::Read(Box::new(Echo))).unwrap()
}

fn deploy() -> Tool {
    let properties = json!({
        "service": { "type": "string", "enum": ["api", "billing"] },
        "version": { "type": "string", "default": "latest", "description": "A tag. Or a hash." },
        "dry_run": { "type": "boolean" },
        "replicas": { "type": ["integer", "null"], "minimum": 1 },
    });
    tool(properties, &["service"]).with_command()
}

fn read(tool: &Tool, typed: &str) -> Result<Value, String> {
    read_arguments(tool, typed).map_err(String::from)
}

#[test]
fn values_fill_the_arguments_in_order_around_those_that_are_named() {
    for typed in [
        "billing 007",
        "Billing version=007",
        "007 SERVICE=billing",
        "version=“007”\n'billing'",
        r#"{"service": "billing", "version": "007"}"#,
    ] {
        let expected = json!({ "service": "billing", "version": "007" });
        assert_eq!(read(&deploy(), typed), Ok(expected), "{typed}");
    }
    assert_eq!(
        read(&deploy(), "api dry-run=Yes replicas=3")
            .unwrap()
            .to_string(),
        r#"{"service":"api","version":"latest","dry_run":true,"replicas":3}"#
    );
}

#[test]
fn a_value_is_kept_as_it_was_typed() {
    for (typed, meant) in [
        (r#""a b; $(c) {d}""#, "a b; $(c) {d}"),
        ("'don't go'", "don't go"),
        ("it's", "it's"),
        ("„a b“", "a b"),
        ("\"a “b” c\"", "a “b” c"),
        ("「a b」", "a b"),
        (r#""say \"hi\" now""#, r#"say "hi" now"#),
        (r"C:\dir\", r"C:\dir\"),
        ("https://example.org/?a=b", "https://example.org/?a=b"),
        ("version=a=b,c", "a=b,c"),
        ("\"a=b\"", "a=b"),
        ("\"\"", ""),
        ("null", "null"),
    ] {
        let args = read(&deploy(), &format!("api {typed}")).unwrap();
        assert_eq!(args["version"], meant, "{typed}");
    }
}

#[test]
fn lists_and_nested_values_are_read_by_the_schema() {
    let properties = json!({
        "env": { "type": "object", "additionalProperties": { "type": "string" } },
        "limits": { "type": "object", "properties": { "cpu": { "type": "number" } } },
        "ports": { "type": "array", "items": { "type": "integer" } },
        "hosts": { "type": "array", "items": { "type": "string" }, "default": ["all"] },
    });
    let tool = tool(properties, &[]);
    for (typed, meant) in [
        ("", json!({})),
        ("ports=80,443 ports=22", json!({ "ports": [80, 443, 22] })),
        ("ports=[80, 443]", json!({ "ports": [80, 443] })),
        ("hosts=\"a, b\" hosts=c", json!({ "hosts": ["a, b", "c"] })),
        (
            "env.A=1 env.b.c=2",
            json!({ "env": { "A": "1", "b.c": "2" } }),
        ),
        ("limits.cpu=0.5", json!({ "limits": { "cpu": 0.5 } })),
        ("limits={\"cpu\": 2}", json!({ "limits": { "cpu": 2 } })),
    ] {
        assert_eq!(read(&tool, typed), Ok(meant), "{typed}");
    }
    let rest = read(&tool, "env.A=1 limits.cpu=1 80 a b").unwrap();
    assert_eq!(rest["hosts"], json!(["a", "b"]));
    assert!(
        read(&tool, "hosts=[a,b]")
            .unwrap_err()
            .contains("hosts=a,b")
    );
    assert!(
        read(&tool, "limits.gpu=1")
            .unwrap_err()
            .contains("no argument named gpu")
    );
}

#[test]
fn each_mistake_is_named() {
    for (typed, cause) in [
        ("", "service is missing"),
        ("db", "service takes one of api, billing, and “db”"),
        ("api replicas=1.5", "replicas takes a whole number"),
        ("api replicas=99999999999999999999", "takes a whole number"),
        ("api replicas=0", "less than the minimum"),
        ("api verison=2", "did you mean version?"),
        ("api colour=red", "no argument named colour"),
        ("service=api service=api", "service is given twice"),
        ("api 2 no 3 now", "“now” is one value too many"),
        ("api \"v 2", "not closed"),
        (&"a ".repeat(201), "200 values at most"),
    ] {
        let mistake = read(&deploy(), typed).unwrap_err();
        assert!(mistake.contains(cause), "{typed}: {mistake}");
    }
}

#[test]
fn a_tool_is_described_in_lines() {
    assert_eq!(
        describe(&deploy(), Locale::default()),
        "Usage: /deploy SERVICE [VERSION] [DRY_RUN] [REPLICAS]\n\
         • service: one of api, billing\n\
         • version: text (default: latest). A tag\n\
         • dry_run: true or false (optional)\n\
         • replicas: a whole number (optional)"
    );
}

#[test]
fn a_first_sentence_ends_where_its_writer_ended_it() {
    for (description, sentence) in [
        (
            "Deploys v1.2, e.g. to\n  prod. Slow.",
            Some("Deploys v1.2, e.g. to prod"),
        ),
        ("\n Deploy\nDone: all", Some("Deploy")),
        ("配備します。遅い。", Some("配備します")),
        (" ", None),
    ] {
        assert_eq!(first_sentence(description).as_deref(), sentence);
    }
}
