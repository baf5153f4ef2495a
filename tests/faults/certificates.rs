//! A company's own certificate authority is trusted once the system trusts it.

use std::{
    io::{Read, Write},
    net::TcpListener,
    path::Path,
    process::Command,
    sync::Arc,
};

use rustls::{
    ServerConfig, ServerConnection, StreamOwned,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};

use crate::install;

const MAKE_CERTIFICATES: &str = "
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=authority -keyout ca.key -out ca.pem &&
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout server.key -out server.pem \
    -CA ca.pem -CAkey ca.key -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:false";

/// Serves HTTPS with the certificate in `folder`, and refuses every request. Returns its address.
fn serve_refusals(folder: &Path) -> String {
    let certificate = CertificateDer::from_pem_file(folder.join("server.pem")).unwrap();
    let key = PrivateKeyDer::from_pem_file(folder.join("server.key")).unwrap();
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth();
    let config = Arc::new(config.with_single_cert(vec![certificate], key).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!(
        "https://localhost:{}",
        listener.local_addr().unwrap().port()
    );
    std::thread::spawn(move || {
        let body = r#"{"ok":false,"error_code":400,"description":"heard you"}"#;
        let head = format!(
            "HTTP/1.1 400 No\r\nconnection: close\r\ncontent-length: {}",
            body.len()
        );
        for client in listener.incoming().flatten() {
            let connection = ServerConnection::new(config.clone()).unwrap();
            let mut stream = StreamOwned::new(connection, client);
            if stream.read(&mut [0; 1024]).is_ok() {
                let _ = write!(stream, "{head}\r\n\r\n{body}");
                // Closing with a request unread would reset the connection.
                let _ = stream.read_to_end(&mut Vec::new());
            }
        }
    });
    url
}

#[tokio::test]
#[ignore = "needs openssl"]
async fn a_bot_and_a_provider_trust_the_systems_authorities() {
    let mut world = install(None).await;
    let folder = world.folder.path().to_owned();
    let mut shell = Command::new("sh");
    let made = shell
        .args(["-c", MAKE_CERTIFICATES])
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(made.status.success(), "{made:?}");
    let url = serve_refusals(&folder);
    let commands = [
        format!("bot add telegram --name other --set token=1:abc --set api_url={url}"),
        format!("provider add groq --set api_key=key --set base_url={url}"),
    ];

    for command in &commands {
        let refusal = world.refusal(command).await;
        assert!(refusal.contains("UnknownIssuer"), "{refusal}");
    }
    world.env.insert("SSL_CERT_FILE", "ca.pem".to_owned());
    for command in &commands {
        let refusal = world.refusal(command).await;
        assert!(refusal.contains("heard you"), "{refusal}");
    }
}
