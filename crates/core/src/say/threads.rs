//! What is said of a thread that a team shares, and of what stays one person's own.

use std::fmt::Display;

crate::messages! {
    from "threads.ftl";

    fn cleared_for_everyone(org: &str);
    fn cleared_for_viewer();
    fn no_room_to_read();
    fn room_not_read(cause: &dyn Display);
    fn room_too_slow();
    fn personal_needs_second();
}
