//! What this pack says in chat. Each function stands for a message in `catalogue/en/`.

assent_core::messages! {
    from "social.ftl";

    fn about_post();
    fn about_posts();
    fn about_edit();
    fn about_move();
    fn about_delete();
    fn about_draft();
    fn about_drafts();
    fn about_approve();
    fn about_reject();
    fn about_inbox();
    fn about_reply();
    fn about_done();
    fn about_stats();
    fn about_campaigns();
    fn about_channels();
    fn about_digest();

    fn digest_heading(org: &str);
    fn due_after_backup();
    fn channel_was_removed(name: &str);
}
