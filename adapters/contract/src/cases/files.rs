//! How an adapter receives and sends files.

use assent_adapter::{Attachment, ErrorKind, File};
use bytes::Bytes;

use crate::{Act, Double, Rig, Upload, message_of};

const PICTURE: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR and the rest of a picture";

pub async fn a_received_file_is_fetched_within_its_limit(rig: Rig<impl Double>) {
    let ana = rig.double.person().await;
    let act = Act::Attach {
        name: "chart.png",
        media_type: "image/png",
        bytes: PICTURE,
    };
    let event = rig.hear(&ana, &ana.direct, act).await;
    assert!(
        message_of(&event).secondhand,
        "what comes with a file is never a YES"
    );
    let [attachment] = &message_of(&event).attachments[..] else {
        panic!("expected one file: {event:?}")
    };
    let size = PICTURE.len() as u64;
    assert_eq!(rig.bot.download(attachment, size).await.unwrap(), PICTURE);
    let understated = Attachment {
        size: Some(1),
        ..attachment.clone()
    };
    for attachment in [attachment, &understated] {
        assert_eq!(
            rig.bot
                .download(attachment, size - 1)
                .await
                .unwrap_err()
                .kind,
            ErrorKind::Refused
        );
    }
}

pub async fn a_file_is_sent_within_its_limit(rig: Rig<impl Double>) {
    let place = rig.acquaintance().await.direct;
    let url = "https://gateway.example/files/chart.png";
    let file = |bytes| File {
        name: "chart.png".into(),
        media_type: "image/png".into(),
        bytes,
        url: url.parse().ok(),
    };
    let limit = usize::try_from(rig.bot.capabilities().upload_limit).unwrap();

    let oversized = rig
        .bot
        .upload(rig.envelope(&place), &file(vec![0; limit + 1].into()))
        .await;
    assert_eq!(oversized.unwrap_err().kind, ErrorKind::Refused);
    assert_eq!(rig.double.uploads(&place), []);

    rig.bot
        .upload(rig.envelope(&place), &file(Bytes::from_static(PICTURE)))
        .await
        .unwrap();
    let uploads = rig.double.uploads(&place);
    assert!(
        uploads == [Upload::Bytes(Bytes::from_static(PICTURE))]
            || uploads == [Upload::Link(url.into())],
        "{uploads:?}"
    );
}
