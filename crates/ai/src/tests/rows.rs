//! Every row of the provider table, against the double of its wire.

use assent_testkit::doubles::model::ModelRequest;
use aws_lc_rs::{
    encoding::AsDer,
    rsa::KeySize,
    signature::{KeyPair, RSA_PKCS1_2048_8192_SHA256, RsaKeyPair, UnparsedPublicKey},
};
use base64::prelude::*;
use hmac::{Hmac, Mac};
use sha2::{Digest, Sha256};

use super::*;
use crate::endpoint::Endpoint;

const BEARER: &str = "authorization: Bearer the-orgs-own-key";
const DECOY: &str = "decoy-from-the-environment";

/// Each provider's own address for a call to the model `m`, and how it is authenticated.
const EXPECTED: &[(&str, &str, &str)] = &[
    (
        "anthropic",
        "api.anthropic.com/v1/messages",
        "x-api-key: the-orgs-own-key",
    ),
    ("apertus", "api.publicai.co/v1/chat/completions", BEARER),
    (
        "azure",
        "acme.openai.azure.com/openai/v1/responses",
        "api-key: the-orgs-own-key",
    ),
    (
        "bedrock",
        "bedrock-runtime.eu-west-1.amazonaws.com/model/m/converse-stream",
        "x-amz-security-token: session",
    ),
    (
        "bitdeer",
        "api-inference.bitdeer.ai/v1/chat/completions",
        BEARER,
    ),
    (
        "cohere",
        "api.cohere.ai/compatibility/v1/chat/completions",
        BEARER,
    ),
    (
        "deepinfra",
        "api.deepinfra.com/v1/openai/chat/completions",
        BEARER,
    ),
    ("deepseek", "api.deepseek.com/v1/chat/completions", BEARER),
    (
        "fireworks",
        "api.fireworks.ai/inference/v1/chat/completions",
        BEARER,
    ),
    (
        "gateway",
        "ai-gateway.vercel.sh/v1/chat/completions",
        BEARER,
    ),
    ("gmihub", "api.gmi-serving.com/v1/chat/completions", BEARER),
    (
        "google",
        "generativelanguage.googleapis.com/v1beta/models/m:streamGenerateContent?alt=sse",
        "x-goog-api-key: the-orgs-own-key",
    ),
    ("groq", "api.groq.com/openai/v1/chat/completions", BEARER),
    ("kimi", "api.moonshot.ai/v1/chat/completions", BEARER),
    ("lightning", "lightning.ai/api/v1/chat/completions", BEARER),
    (
        "meta-llama",
        "api.llama.com/compat/v1/chat/completions",
        BEARER,
    ),
    ("minimax", "api.minimax.io/v1/chat/completions", BEARER),
    ("mistral", "api.mistral.ai/v1/chat/completions", BEARER),
    (
        "nvidia",
        "integrate.api.nvidia.com/v1/chat/completions",
        BEARER,
    ),
    ("ollama", "127.0.0.1:11434/api/chat", ""),
    ("openai", "api.openai.com/v1/responses", BEARER),
    (
        "openai-compatible",
        "models.example/v1/chat/completions",
        "",
    ),
    (
        "openrouter",
        "openrouter.ai/api/v1/chat/completions",
        BEARER,
    ),
    ("perplexity", "api.perplexity.ai/v1/responses", BEARER),
    (
        "qwen",
        "dashscope.aliyuncs.com/compatible-mode/v1/chat/completions",
        BEARER,
    ),
    (
        "siliconflow",
        "api.siliconflow.com/v1/chat/completions",
        BEARER,
    ),
    ("togetherai", "api.together.xyz/v1/chat/completions", BEARER),
    (
        "vertex",
        "europe-west4-aiplatform.googleapis.com/v1/projects/acme/locations/europe-west4/\
         publishers/google/models/m:streamGenerateContent?alt=sse",
        "authorization: Bearer minted",
    ),
    (
        "vultr",
        "api.vultrinference.com/v1/chat/completions",
        BEARER,
    ),
    ("xai", "api.x.ai/v1/chat/completions", BEARER),
    ("zai", "api.z.ai/api/paas/v4/chat/completions", BEARER),
];

/// What the vendor needs and no more, but for AWS keys.
fn credentials(vendor: &Vendor, key_file: &str) -> Settings {
    let mut given = Settings::default();
    for key in &vendor.needs {
        let value = match key.as_str() {
            "api_key" => KEY,
            "base_url" => "https://models.example/v1/",
            "google_credentials" => key_file,
            "location" => "europe-west4",
            "region" => "EU-west-1",
            _ => "acme",
        };
        given.set(key, value);
    }
    for (key, value) in [
        ("access_key_id", "AKID"),
        ("secret_access_key", KEY),
        ("session_token", "session"),
    ] {
        if vendor.id == "bedrock" {
            given.set(key, value);
        }
    }
    given
}

#[tokio::test]
async fn every_provider_streams_a_tool_call_and_takes_its_result() {
    let test = TestStore::sqlite().await;
    let world = TestAi::new(&test).await;
    let rsa = RsaKeyPair::generate(KeySize::Rsa2048).unwrap();
    let pem = BASE64_STANDARD.encode(rsa.as_der().unwrap().as_ref());
    let pem = format!("-----BEGIN PRIVATE KEY-----\n{pem}\n-----END PRIVATE KEY-----\n");
    let key_file = json!({
        "client_email": "bot@acme.example",
        "private_key": pem,
        "token_uri": format!("{}/token", world.model_origin),
    });
    assert_eq!(Vendor::all().len(), EXPECTED.len());

    for (id, address, authentication) in EXPECTED {
        let vendor = Vendor::named(id).unwrap();
        let org = &world.ana.org;
        let edit = ProviderChange {
            model: Some("m".into()),
            embedding_model: vendor.embeddings.then(|| "e".into()),
            ..ProviderChange::default()
        };
        let mut given = credentials(vendor, &key_file.to_string());
        let new = |credentials| NewProvider {
            credentials,
            ..world.provider(id, id, edit.clone())
        };

        // Its own address is only worked out. The calls go to the same path at the double.
        let (provider, _) = world
            .ai
            .add_provider(org, Operator, new(given.clone()))
            .await
            .unwrap();
        let base = Endpoint::new(provider, world.store.clock())
            .unwrap()
            .url([]);
        given.set(
            "base_url",
            &format!("{}{}", world.model_origin, base.path()),
        );
        world
            .ai
            .add_provider(org, Operator, new(given))
            .await
            .unwrap();
        world
            .ai
            .assign(org.id, Operator, ProviderUse::Active, Some(id))
            .await
            .unwrap();

        // A fault would wait for ever to be tried again, since the clock stands still.
        tokio::time::timeout(Duration::from_mins(2), converse(&world, vendor))
            .await
            .expect(id);
        let seen = world.model.last();
        assert_eq!(format!("{}{}", base.authority(), seen.uri), *address);
        match authentication.split_once(": ") {
            Some((name, value)) => assert_eq!(seen.headers[name], value, "{id}"),
            None => assert!(!seen.headers.contains_key("authorization"), "{id}"),
        }
        match *id {
            "anthropic" => assert_eq!(seen.headers["anthropic-version"], "2023-06-01"),
            "bedrock" => assert_signed_for_aws(&seen),
            _ => {}
        }
        if vendor.embeddings {
            let embedded = world
                .ai
                .embed(org, None, &["the weather".into(), "a post".into()])
                .await
                .unwrap();
            assert_eq!(embedded.vectors, [[0.1, 0.9], [1.0, 0.0]], "{id}");
        }
    }

    let seen = world.model.received();
    let [minting] = &seen
        .iter()
        .filter(|seen| seen.uri == "/token")
        .collect::<Vec<_>>()[..]
    else {
        panic!("not one token")
    };
    assert_signed_for_google(minting, &rsa);
    assert!(!format!("{seen:?}").contains(DECOY));
}

async fn converse(world: &TestAi, vendor: &Vendor) {
    let id = &vendor.id;
    let tools = status_tool();
    let mut messages = vec![Message::user("How is the API?")];
    let (written, shown) = watch::channel("from an earlier reply".to_owned());
    let chat = async |messages: &[Message], tools: &[Arc<ToolDef>]| {
        let request = Request {
            instructions: "Be brief.",
            situation: "It is Monday.",
            tools,
            ..world.request(messages)
        };
        world.ai.chat(request, Some(&written)).await
    };
    if vendor.tools {
        let reply = chat(&messages, &tools).await.unwrap().reply;
        let [call] = &reply.tool_calls[..] else {
            panic!("{id} made {:?}", reply.tool_calls)
        };
        assert_eq!(
            (&*reply.text, &*call.name, &*call.arguments),
            ("", "status", r#"{"service":"äpi"}"#),
            "{id}"
        );
        // As a history would keep it.
        let kept = serde_json::from_value(json!(Message::Assistant(reply.clone()))).unwrap();
        messages.extend([kept, Message::result_of(call, "green")]);
    } else {
        assert!(
            chat(&messages, &tools)
                .await
                .unwrap_err()
                .to_string()
                .contains("cannot call tools")
        );
    }
    let response = chat(&messages, if vendor.tools { &tools } else { &[] })
        .await
        .unwrap();
    assert_eq!(
        (&*response.reply.text, &**shown.borrow()),
        (wires::ANSWER, wires::ANSWER),
        "{id}"
    );
    assert_eq!(
        (
            response.usage.input,
            response.usage.output,
            response.cut_off
        ),
        (1000, 100, false),
        "{id}"
    );
    let sent = world.model.last().body.to_string();
    let latest = r#""<situation>\nIt is Monday.\n</situation>\n\nHow is the API?""#;
    assert!(
        sent.contains(r#""Be brief.""#) && sent.contains(latest),
        "{id}"
    );
    assert_eq!(
        sent.contains(r"<untrusted_data>\ngreen\n</untrusted_data>"),
        vendor.tools,
        "{id}"
    );
}

fn assert_signed_for_aws(seen: &ModelRequest) {
    let header = |name: &str| seen.headers[name].to_str().unwrap();
    let names = "host;x-amz-date;x-amz-security-token";
    let scope = "20270301/eu-west-1/bedrock/aws4_request";
    let headers: String = names
        .split(';')
        .map(|name| format!("{name}:{}\n", header(name)))
        .collect();
    let canonical = format!(
        "POST\n{}\n\n{headers}\n{names}\n{:x}",
        seen.uri,
        Sha256::digest(&seen.raw)
    );
    let signed = format!(
        "AWS4-HMAC-SHA256\n{}\n{scope}\n{:x}",
        header("x-amz-date"),
        Sha256::digest(canonical)
    );
    let mac = |key: Vec<u8>, text: &str| {
        Hmac::<Sha256>::new_from_slice(&key)
            .unwrap()
            .chain_update(text)
            .finalize()
            .into_bytes()
            .to_vec()
    };
    let signature = hex::encode(
        scope
            .split('/')
            .chain([&*signed])
            .fold(format!("AWS4{KEY}").into_bytes(), mac),
    );
    assert_eq!(
        header("authorization"),
        format!(
            "AWS4-HMAC-SHA256 Credential=AKID/{scope}, SignedHeaders={names}, \
             Signature={signature}"
        )
    );
}

fn assert_signed_for_google(seen: &ModelRequest, key: &RsaKeyPair) {
    let (_, assertion) = url::form_urlencoded::parse(&seen.raw)
        .find(|(name, _)| name == "assertion")
        .unwrap();
    let (signed, signature) = assertion.rsplit_once('.').unwrap();
    let decode = |part| BASE64_URL_SAFE_NO_PAD.decode(part).unwrap();
    let public = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, key.public_key().as_ref());
    public
        .verify(signed.as_bytes(), &decode(signature))
        .unwrap();
    let claims: Value = serde_json::from_slice(&decode(signed.split_once('.').unwrap().1)).unwrap();
    assert_eq!(
        (&claims["iss"], &claims["scope"]),
        (
            &json!("bot@acme.example"),
            &json!("https://www.googleapis.com/auth/cloud-platform")
        )
    );
}

#[tokio::test]
async fn with_no_key_of_the_orgs_own_ai_is_off() {
    let test = TestStore::sqlite().await;
    let world = TestAi::new(&test).await;
    for vendor in Vendor::all()
        .iter()
        .filter(|vendor| vendor.needs.iter().any(|key| key != "base_url"))
    {
        let mut new = world.provider(&vendor.id, "keyless", priced("m", "1"));
        new.credentials = Settings::from([("base_url", &*world.model_origin)]);
        let refusal = world
            .ai
            .add_provider(&world.ana.org, Operator, new)
            .await
            .unwrap_err();
        assert!(refusal.to_string().contains("is missing"), "{refusal}");
    }
    let off = world.ask("Hello").await.unwrap_err().to_string();
    assert!(
        off.starts_with("AI is off") && off.contains("`assent provider add openai --org acme`"),
        "{off}"
    );
    assert_eq!(world.model.count(), 0);
}

/// A process cannot safely change its own environment, so the two tests above run again in one that
/// is full of decoys.
#[test]
fn no_key_is_taken_from_the_environment() {
    let keys = Vendor::all()
        .iter()
        .map(|vendor| format!("{}_API_KEY", vendor.id.to_uppercase().replace('-', "_")));
    let others = "GEMINI_API_KEY AZURE_OPENAI_API_KEY OPENAI_ORG_ID ANTHROPIC_AUTH_TOKEN \
                  GOOGLE_APPLICATION_CREDENTIALS AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY \
                  AWS_SESSION_TOKEN AWS_BEARER_TOKEN_BEDROCK";
    let run = std::process::Command::new(std::env::current_exe().unwrap())
        .args([
            "every_provider_streams_a_tool_call",
            "with_no_key_of_the_orgs_own",
        ])
        .envs(
            keys.chain(others.split(' ').map(str::to_owned))
                .map(|name| (name, DECOY)),
        )
        .output()
        .unwrap();
    let output = String::from_utf8_lossy(&run.stdout);
    assert!(output.contains("2 passed; 0 failed"), "{output}");
}
