//! Why a file cannot be stored or read.

crate::messages! {
    from "stored_files.ftl";
    fn empty();
    fn too_large(limit: &str);
    fn details_too_long(max: usize);
    fn chats_are_full(limit: &str);
    fn no_such_file(name: &str);
    fn removed(name: &str);
    fn not_in_bucket(name: &str);
    fn not_in_folder(name: &str);
}
