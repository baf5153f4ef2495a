//! `designerDesign`: saves a design, and draws it as a PNG.

mod doc;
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
    files::{Access, Details, File, Origin, spell_size},
    tenancy::orgs,
};
use assent_gate::{
    Caller, Done, Effect, Permit, Prepare, Prepared, Preview, RemoteWrite, Spec, Tool, ToolError,
    ToolResult, parse_args,
};
use assent_store::{Json, Reader, id};
use async_trait::async_trait;
use doc::{Doc, Patch};
use draw::Drawing;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use templates::{Fields, Template};
use tokio::sync::Semaphore;

use super::{Media, completion::name_from, request::MAX_INPUT_BYTES};

const FOLDER: &str = "designs";
/// A drawing can take hundreds of megabytes.
const DRAWN_AT_ONCE: usize = 2;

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
    doc: Option<Patch>,
}

#[derive(Default, Serialize, Deserialize)]
struct Design {
    name: String,
    /// What the doc was made from, until its elements are replaced.
    template: Option<(Template, Fields)>,
    doc: Doc,
}

struct Plan {
    /// The stored design and its revision.
    replaces: Option<(DesignId, i64)>,
    design: Design,
    pictures: Vec<File>,
    drawing: Drawing,
}

struct Designer {
    media: Media,
    easels: Semaphore,
}

pub fn tool(media: &Media) -> Result<Tool> {
    let about = "Draw a PNG from a template and its fields, or from a doc of text, images and \
                 shapes. It costs nothing.";
    let designer = Designer {
        media: media.clone(),
        easels: Semaphore::new(DRAWN_AT_ONCE),
    };
    Tool::new(
        Spec::of::<Args>("designerDesign", crate::MEDIA, about),
        Effect::Remote(Box::new(designer)),
    )
}

impl Designer {
    async fn plan(&self, caller: &Caller, args: Args) -> ToolResult<Plan> {
        let (replaces, old) = match &args.design_id {
            Some(typed) => self
                .load(caller, typed)
                .await
                .map(|(id, revision, old)| (Some((id, revision)), old))?,
            None => (None, Design::default()),
        };
        let mut design = old.changed_by(args)?;
        let mut pictures = Vec::new();
        let mut decoded = HashMap::new();
        design.doc.check()?;
        for typed in design
            .doc
            .elements
            .iter_mut()
            .filter_map(|element| element.file.as_mut())
        {
            let file = files::find(&mut &self.media.store, &caller.file_access(), typed).await?;
            if file.size > MAX_INPUT_BYTES {
                return Err(ToolError::invalid(format!(
                    "{file} is over {}",
                    spell_size(MAX_INPUT_BYTES.into())
                )));
            }
            *typed = file.id.to_string();
            decoded.insert(
                typed.clone(),
                draw::picture(&file, self.media.files.read(&file).await?)?,
            );
            pictures.push(file);
        }
        if let Some((_, fields)) = &mut design.template {
            fields.image = pictures.first().map(|file| file.id.to_string());
        }
        let doc = design.doc.clone();
        let drawing = off_the_runtime(move || Drawing::new(&doc, decoded)).await?;
        Ok(Plan {
            replaces,
            design,
            pictures,
            drawing,
        })
    }

    async fn load(&self, caller: &Caller, typed: &str) -> Result<(DesignId, i64, Design)> {
        let missing = || Error::not_found(format!("there is no design {}", clip(typed, 40)));
        let id: DesignId = typed.parse().map_err(|_| missing())?;
        let select = self
            .media
            .store
            .read("SELECT revision, design FROM designs WHERE org_id = $1 AND id = $2");
        let (revision, Json(design)) = select
            .bind(caller.org())
            .bind(id)
            .optional()
            .await?
            .ok_or_else(missing)?;
        Ok((id, revision, design))
    }
}

impl Design {
    /// What a `doc` has changed over the template. It outlasts a change of fields, unless those set
    /// the same thing.
    fn overrides(&self, new: Option<&Fields>) -> Patch {
        let Some(plain) = self
            .template
            .as_ref()
            .and_then(|(template, fields)| template.fill(fields).ok())
        else {
            return Patch::default();
        };
        let Doc {
            width,
            height,
            background,
            ..
        } = &self.doc;
        let keeps_size = !new.is_some_and(Fields::sets_size);
        let keeps_color = !new.is_some_and(Fields::sets_color);
        Patch {
            width: Some(*width).filter(|width| keeps_size && *width != plain.width),
            height: Some(*height).filter(|height| keeps_size && *height != plain.height),
            background: Some(background.clone())
                .filter(|background| keeps_color && *background != plain.background),
            elements: None,
        }
    }

    fn changed_by(
        mut self,
        Args {
            name,
            template_id,
            fields,
            doc,
            ..
        }: Args,
    ) -> Result<Self> {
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
        self.template.take_if(|_| patch.elements.is_some());
        self.doc = self.doc.with(patch);
        let mut texts = self
            .doc
            .elements
            .iter()
            .filter_map(|element| element.text.as_ref());
        let first_words = texts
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
    /// A picture that was named, and whose name now means another, changes it too.
    fn version(&self) -> Option<String> {
        Some(
            json!([
                self.replaces,
                self.pictures.iter().map(|file| file.id).collect::<Vec<_>>()
            ])
            .to_string(),
        )
    }

    fn preview(&self) -> Preview {
        let Design { name, doc, .. } = &self.design;
        let mut preview = Preview::new(if self.replaces.is_some() {
            "Change a design"
        } else {
            "Draw a design"
        })
        .field("Name", name)
        .field(
            "Canvas",
            format!(
                "{} × {} on {}, {} elements",
                doc.width,
                doc.height,
                doc.background,
                doc.elements.len()
            ),
        );
        for text in doc
            .elements
            .iter()
            .filter_map(|element| element.text.as_ref())
        {
            preview = preview.field("Text", text);
        }
        self.pictures.iter().fold(preview, |preview, file| {
            preview.field(
                "Picture",
                format!(
                    "{file}{}",
                    if file.is_private() {
                        ", which joins the library"
                    } else {
                        ""
                    }
                ),
            )
        })
    }
}

#[async_trait]
impl Prepare for Designer {
    async fn prepare(&self, caller: &Caller, args: Value) -> ToolResult<Prepared> {
        let _easel = self.easels.acquire().await;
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
        let easel = self.easels.acquire().await;
        let plan = self.plan(caller, permit.args()?).await?;
        permit.require_version(plan.version())?;
        let Plan {
            replaces,
            design,
            pictures,
            drawing,
        } = plan;
        let png = off_the_runtime(move || drawing.png()).await?;
        drop(easel);
        let staged = media.files.stage(png.as_slice()).await?;

        let (id, revision) = replaces.unwrap_or_else(|| (DesignId::generate(), 0));
        let details = Details {
            name: format!("{}.png", name_from(&design.name, "design")),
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
        // An earlier drawing stays, since a post may have it.
        let file = media.files.add(&mut tx, org, staged, details).await?;
        let upsert = tx.sql(
            "INSERT INTO designs (id, org_id, design, revision) VALUES ($1, $2, $3, 1) ON \
             CONFLICT (id) DO UPDATE SET design = $3, revision = $4 + 1 WHERE designs.org_id = $2 \
             AND designs.revision = $4",
        );
        if upsert
            .bind(id)
            .bind(org)
            .bind(Json(&design))
            .bind(revision)
            .run()
            .await?
            == 0
        {
            return Err(ToolError::failed(
                "someone else changed the design meanwhile",
            ));
        }
        if let Some(thread) = caller.conversation() {
            media
                .outbox
                .send(
                    &mut tx,
                    thread,
                    Outgoing::File {
                        access: Access::library(org),
                        id: file.id,
                    },
                )
                .await?;
        }
        tx.commit().await?;
        let result = json!({ "designId": id, "doc": design.doc, "previewFileId": file.id });
        Ok(Done {
            result,
            note: format!("{file}, id {}, of design {id}", file.id),
            undo: Vec::new(),
        })
    }
}

async fn off_the_runtime<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|_| Error::invalid("the design could not be drawn"))?
}
