//! What the outbox and its sender add to the messages that they carry.

use std::fmt::Display;

use crate::catalogue::Words;

crate::messages! {
    from "delivery.ftl";
    fn from_org(org: &str, message: &str);
    fn gave_up();
    fn member_unreachable(member: &str, receipt: &str);
    fn prompt_too_long(file: &str, short_form: &str);
    fn file_sent_as_link(limit: &str, file: &dyn Display, lifetime: impl Words, url: &str);
    fn file_too_large(limit: &str, file: &dyn Display);
    fn file_unavailable(cause: &dyn Display);
    fn file_refused(cause: &dyn Display);
}
