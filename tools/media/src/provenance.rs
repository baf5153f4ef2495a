//! Signs generated pictures with C2PA: a statement inside the file of which model made it. The
//! prompt is left out.

use std::{io::Cursor, path::Path, sync::Arc};

use assent_base::error::{Error, Result};
use c2pa::{
    Builder, BuilderIntent, Context, DigitalSourceType, Reader, SigningAlg, ValidationState,
    create_signer,
};
use resvg::tiny_skia::Pixmap;
use secrecy::{ExposeSecret, SecretSlice};
use serde_json::json;

use super::{Operation, ResolvedRequest};
use crate::config::C2paConfig;

/// The operator's C2PA certificate and key.
#[derive(Clone)]
pub struct C2paSigner(Arc<Keys>);

struct Keys {
    chain: Vec<u8>,
    key: SecretSlice<u8>,
    algorithm: SigningAlg,
}

impl C2paSigner {
    /// Loads the keys and signs a test picture, so that an unusable certificate stops the start and
    /// not a paid job.
    pub fn load(config: &C2paConfig) -> Result<Self> {
        let read = |path: &Path| {
            std::fs::read(path).map_err(|cause| {
                Error::invalid(format!("c2pa: cannot read {}: {cause}", path.display()))
            })
        };
        let algorithm = config
            .algorithm
            .as_deref()
            .unwrap_or("es256")
            .trim()
            .to_lowercase()
            .parse();
        let wrong = |_| {
            Error::invalid(
                "c2pa.algorithm is one of es256, es384, es512, ps256, ps384, ps512, ed25519",
            )
        };
        let keys = Keys {
            chain: read(&config.certificate)?,
            key: read(&config.key)?.into(),
            algorithm: algorithm.map_err(wrong)?,
        };
        let dot = Pixmap::new(1, 1)
            .and_then(|dot| dot.encode_png().ok())
            .unwrap_or_default();
        let unfit = |cause| {
            Error::invalid(format!(
                "c2pa: this certificate and key cannot sign: {cause}"
            ))
        };
        let signed = keys.sign(&dot, "assent", Operation::Image).map_err(unfit)?;
        let read_back =
            Reader::from_context(Context::new()).with_stream("image/png", Cursor::new(signed));
        if read_back.map_err(unfit)?.validation_state() == ValidationState::Invalid {
            return Err(Error::invalid(
                "c2pa: this key cannot sign for this certificate; they must be a pair",
            ));
        }
        Ok(Self(Arc::new(keys)))
    }

    /// A picture that cannot be signed is returned unsigned, since it has been paid for.
    pub async fn sign(&self, picture: Vec<u8>, request: &ResolvedRequest) -> Result<Vec<u8>> {
        let keys = self.0.clone();
        let maker = format!("{} {}", request.provider, request.model);
        let operation = request.operation;
        let signing = tokio::task::spawn_blocking(move || {
            let signed = keys.sign(&picture, &maker, operation);
            signed
                .inspect_err(|error| tracing::warn!(%error, "a picture could not be signed"))
                .unwrap_or(picture)
        });
        signing.await.map_err(Error::unreadable)
    }
}

impl Keys {
    fn sign(&self, picture: &[u8], maker: &str, operation: Operation) -> c2pa::Result<Vec<u8>> {
        let format = infer::get(picture)
            .ok_or(c2pa::Error::UnsupportedType)?
            .mime_type();
        let source = match operation {
            Operation::Image => DigitalSourceType::TrainedAlgorithmicMedia,
            _ => DigitalSourceType::CompositeWithTrainedAlgorithmicMedia,
        };
        let about_us = json!({ "name": "assent", "version": env!("CARGO_PKG_VERSION") });
        let generator = json!({ "claim_generator_info": [about_us] });
        let mut builder =
            Builder::from_context(Context::new()).with_definition(generator.to_string())?;
        // Some providers sign their pictures. Theirs is kept, as the parent of ours.
        let action = if Reader::from_context(Context::new())
            .with_stream(format, Cursor::new(picture))
            .is_ok()
        {
            builder.set_intent(BuilderIntent::Edit);
            "c2pa.repackaged"
        } else {
            "c2pa.created"
        };
        builder.add_action(json!({
            "action": action,
            "digitalSourceType": source,
            "softwareAgent": { "name": maker },
        }))?;
        let signer =
            create_signer::from_keys(&self.chain, self.key.expose_secret(), self.algorithm, None)?;
        let mut signed = Cursor::new(Vec::new());
        builder.sign(&*signer, format, &mut Cursor::new(picture), &mut signed)?;
        Ok(signed.into_inner())
    }
}
