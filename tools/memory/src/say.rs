//! What the memory pack says in chat. The words are in `catalogue/en/memory.ftl`.

use std::fmt::Display;

use assent_core::catalogue::Phrase;

assent_core::messages! {
    from "memory.ftl";

    fn about_remember();
    fn about_memory();
    fn about_forget();
    fn remember_for_person(name: &str);
    fn remember_for_room();
    fn remember_for_org(org: &str);
    fn label_text();
    fn remembered(id: &dyn Display);
    fn forget(id: &dyn Display);
    fn forgotten(id: &dyn Display);
    fn removed_with_room(count: u64);
    fn remembered_here();
    fn listed(id: &dyn Display, text: &str, whose: Phrase, author: &str, when: &str);
    fn your_own();
    fn of_this_room();
    fn of_the_org(org: &str);
    fn and_more(count: usize);
    fn how_to_forget();
    fn nothing_remembered();
    fn nothing_matches();
    fn wrong_length(chars: usize, limit: usize);
    fn only_admins_remember_for_all();
    fn all_is_for_admins();
    fn already_remembered(id: &dyn Display);
    fn memory_is_full(limit: usize);
    fn no_such_memory(id: &str);
    fn only_author_or_admin();
}
