//! `designerDesign`: saves a design, and draws it as a PNG. It uses no provider and costs nothing.

pub mod doc;
mod draw;
mod templates;
mod typeset;

use std::collections::HashMap;

use assent_base::{
    error::{Error, Result},
    text::clip,
};
use assent_core::{
    delivery::Outgoing,
    files,
    files::{Access, Details, File, FileId, Origin, spell_size},
    tenancy::{OrgId, orgs},
};
use assent_gate::{
    Caller, Done, Effect, Permit, Prepare, Prepared, Preview, RemoteWrite, Spec, Tool, ToolError,
    ToolResult, parse_args,
};
use assent_store::{Json, Reader, Tx, id, record};
use async_trait::async_trait;
use doc::{DesignDoc, DocPatch};
use draw::Drawing;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use templates::{Fields, Template};
use tokio::sync::Semaphore;

use super::{Media, file_name::file_stem, request::MAX_INPUT_BYTES, say};

const FOLDER: &str = "designs";
/// A drawing can take hundreds of megabytes.
const MAX_CONCURRENT_DRAWINGS: usize = 2;

id!(DesignId);

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Args {
    #[schemars(length(max = 100))]
    name: Option<String>,
    /// Changes this design, and keeps what is not given.
    design_id: Option<String>,
    template_id: Option<Template>,
    /// The template's.
    fields: Option<Fields>,
    doc: Option<DocPatch>,
}

/// A design as it is stored.
#[derive(Default, Serialize, Deserialize)]
struct Design {
    name: String,
    /// The template that the document was made from. It is forgotten once the elements are
    /// replaced.
    template: Option<(Template, Fields)>,
    doc: DesignDoc,
}

/// A call that is worked out in full, for its prompt and again for its run.
struct Plan {
    /// The id and revision of the stored design that the call changes.
    replaces: Option<(DesignId, i64)>,
    design: Design,
    pictures: Vec<File>,
    drawing: Drawing,
}

record! {
    struct StoredDesign {
        id: DesignId,
        revision: i64,
        design: Json<Design>,
    }
}

/// The result of `designerDesign`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedDesign {
    pub design_id: DesignId,
    pub doc: DesignDoc,
    /// The PNG that was drawn.
    pub preview_file_id: FileId,
}

struct Designer {
    media: Media,
    drawing_slots: Semaphore,
}

pub fn tool(media: &Media) -> Result<Tool> {
    let about = "Draw a PNG from a template and its fields, or from a doc of text, images and \
                 shapes. It costs nothing.";
    let designer = Designer {
        media: media.clone(),
        drawing_slots: Semaphore::new(MAX_CONCURRENT_DRAWINGS),
    };
    Tool::new(
        Spec::of::<Args>("designerDesign", crate::MEDIA, about),
        Effect::Remote(Box::new(designer)),
    )
}

impl Designer {
    async fn plan(&self, caller: &Caller, args: Args) -> ToolResult<Plan> {
        let (replaces, old) = match &args.design_id {
            Some(typed) => {
                let stored = self.load(caller, typed).await?;
                (Some((stored.id, stored.revision)), stored.design.0)
            }
            None => (None, Design::default()),
        };
        let mut design = old.changed_by(args)?;
        let mut pictures = Vec::new();
        let mut decoded = HashMap::new();
        design.doc.check()?;
        for element in &mut design.doc.elements {
            let Some(typed) = &mut element.file else {
                continue;
            };
            let file = files::find(&mut &self.media.store, &caller.file_access(), typed).await?;
            if file.size > MAX_INPUT_BYTES {
                return Err(ToolError::invalid(format!(
                    "{file} is over {}",
                    spell_size(MAX_INPUT_BYTES.into())
                )));
            }
            *typed = file.id.to_string();
            let bytes = self.media.files.read(&file).await?;
            decoded.insert(typed.clone(), draw::picture(&file, bytes)?);
            pictures.push(file);
        }
        if let Some((_, fields)) = &mut design.template {
            fields.image = pictures.first().map(|file| file.id.to_string());
        }
        let doc = design.doc.clone();
        let drawing = run_blocking(move || Drawing::new(&doc, decoded)).await?;
        Ok(Plan {
            replaces,
            design,
            pictures,
            drawing,
        })
    }

    async fn load(&self, caller: &Caller, typed: &str) -> Result<StoredDesign> {
        let missing = || Error::not_found(format!("there is no design {}", clip(typed, 40)));
        let id: DesignId = typed.parse().map_err(|_| missing())?;
        let select = self
            .media
            .store
            .read("SELECT id, revision, design FROM designs WHERE org_id = $1 AND id = $2");
        let stored = select.bind(caller.org()).bind(id).optional().await?;
        stored.ok_or_else(missing)
    }
}

impl Design {
    /// The size and background that an earlier `doc` set over the template's. They outlast a change
    /// of fields, unless the `new` fields set the same thing.
    fn overrides(&self, new: Option<&Fields>) -> DocPatch {
        let Some(plain) = self
            .template
            .as_ref()
            .and_then(|(template, fields)| template.fill(fields).ok())
        else {
            return DocPatch::default();
        };
        let DesignDoc {
            width,
            height,
            background,
            ..
        } = &self.doc;
        let keeps_size = !new.is_some_and(Fields::sets_size);
        let keeps_color = !new.is_some_and(Fields::sets_color);
        DocPatch {
            width: Some(*width).filter(|width| keeps_size && *width != plain.width),
            height: Some(*height).filter(|height| keeps_size && *height != plain.height),
            background: Some(background.clone())
                .filter(|background| keeps_color && *background != plain.background),
            elements: None,
        }
    }

    /// Applies a call: first its template and fields, then its `doc`, then its name.
    fn changed_by(mut self, args: Args) -> Result<Self> {
        let Args {
            name,
            template_id,
            fields,
            doc,
            ..
        } = args;
        if template_id.is_some() || fields.is_some() {
            let overrides = self.overrides(fields.as_ref());
            let (old_template, old_fields) = self.template.unzip();
            let template = template_id
                .or(old_template)
                .ok_or_else(|| Error::invalid("fields need a templateId"))?;
            let fields = fields
                .unwrap_or_default()
                .or(old_fields.unwrap_or_default());
            self.doc = template.fill(&fields)?.with(overrides);
            self.template = Some((template, fields));
        }
        let patch = doc.unwrap_or_default();
        if patch.elements.is_some() {
            self.template = None;
        }
        self.doc = self.doc.with(patch);
        let first_words = self
            .doc
            .texts()
            .find(|text| text.contains(char::is_alphanumeric))
            .map(|text| clip(text.trim(), 60));
        let names = [name, Some(self.name), first_words].into_iter().flatten();
        self.name = names
            .map(|name| name.trim().to_owned())
            .find(|name| !name.is_empty())
            .unwrap_or("Design".into());
        Ok(self)
    }
}

impl Plan {
    /// Changes with the stored design's revision, and if a picture's name comes to mean another
    /// file.
    fn version(&self) -> Option<String> {
        let pictures: Vec<_> = self.pictures.iter().map(|file| file.id).collect();
        Some(json!([self.replaces, pictures]).to_string())
    }

    fn preview(&self) -> Preview {
        let Design { name, doc, .. } = &self.design;
        let headline = if self.replaces.is_some() {
            say::change_design()
        } else {
            say::draw_design()
        };
        let canvas = say::canvas(doc.width, doc.height, &doc.background, doc.elements.len());
        let mut preview = Preview::new(headline)
            .field(say::label_name(), name)
            .field(say::label_canvas(), canvas);
        for text in doc.texts() {
            preview = preview.field(say::label_text(), text);
        }
        for file in &self.pictures {
            preview = if file.is_private() {
                preview.field(say::label_picture(), say::picture_joins_library(file))
            } else {
                preview.field(say::label_picture(), file)
            };
        }
        preview
    }
}

#[async_trait]
impl Prepare for Designer {
    async fn prepare(&self, caller: &Caller, args: Value) -> ToolResult<Prepared> {
        let _slot = self.drawing_slots.acquire().await;
        let plan = self.plan(caller, parse_args(&args)?).await?;
        Ok(Prepared {
            args,
            preview: plan.preview(),
            version: plan.version(),
            undoable: false,
        })
    }
}

#[async_trait]
impl RemoteWrite for Designer {
    async fn run(&self, permit: Permit<'_>) -> ToolResult<Done> {
        let media = &self.media;
        let caller = permit.caller();
        let org = permit.caller().org();
        let slot = self.drawing_slots.acquire().await;
        let plan = self.plan(caller, permit.args()?).await?;
        permit.require_version(plan.version())?;
        let Plan {
            replaces,
            design,
            pictures,
            drawing,
        } = plan;
        let png = run_blocking(move || drawing.png()).await?;
        drop(slot);
        let staged = media.files.stage(png.as_slice()).await?;

        let (id, revision) = replaces.unwrap_or_else(|| (DesignId::generate(), 0));
        let details = Details {
            name: format!("{}.png", file_stem(&design.name, "design")),
            folder: FOLDER.to_owned(),
            origin: Some(Origin::Designed {
                design_id: id.to_string(),
            }),
            ..Details::default()
        };
        let mut tx = media.store.begin().await?;
        orgs::lock(&mut tx, org).await?;
        for picture in &pictures {
            files::share(&mut tx, picture).await?;
        }
        // An earlier drawing of the design is kept, since a post may use it.
        let file = media.files.add(&mut tx, org, staged, details).await?;
        save(&mut tx, org, id, revision, &design).await?;
        if let Some(thread) = caller.conversation() {
            let drawing = Outgoing::File {
                access: Access::library(org),
                id: file.id,
            };
            media.outbox.send(&mut tx, thread, drawing).await?;
        }
        tx.commit().await?;
        let result = SavedDesign {
            design_id: id,
            doc: design.doc,
            preview_file_id: file.id,
        };
        Ok(Done::of(&result)?.with_note(say::design_drawn(&file, &file.id, &id)))
    }
}

/// Stores the revision after `revision`, unless another call has stored it first.
async fn save(
    tx: &mut Tx,
    org: OrgId,
    id: DesignId,
    revision: i64,
    design: &Design,
) -> ToolResult<()> {
    let upsert = tx.sql(
        "INSERT INTO designs (id, org_id, design, revision) VALUES ($1, $2, $3, 1)
         ON CONFLICT (id) DO UPDATE SET design = $3, revision = $4 + 1
         WHERE designs.org_id = $2 AND designs.revision = $4",
    );
    let saved = upsert
        .bind(id)
        .bind(org)
        .bind(Json(design))
        .bind(revision)
        .run()
        .await?;
    if saved == 0 {
        return Err(ToolError::failed(say::design_changed_meanwhile()));
    }
    Ok(())
}

async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|_| Error::invalid("the design could not be drawn"))?
}
