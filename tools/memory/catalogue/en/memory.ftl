## The commands' lines in the help

about_remember = Remember something, for you or for this room, after your YES
about_memory = List what is remembered here
about_forget = Forget something that was remembered

## Prompts and receipts

remember_for_person = Remember this for { $name } alone
remember_for_room = Remember this for everyone in this room
remember_for_org = Remember this for everyone in { $org }
label_text = Text
remembered = Memory { $id }
forget = Forget memory { $id }
forgotten = I have forgotten { $id }.
removed_with_room = { $count ->
    [one] the room's one memory
   *[other] the room's { $count } memories
}

## The list

remembered_here = What I remember here:
listed =
    { $id }: { $text }
    ({ $whose }, from { $author }, { $when })
your_own = your own
of_this_room = for this room
of_the_org = for all of { $org }
and_more = And { $count } more. { $prefix }memory WORDS finds them.
how_to_forget = { $prefix }forget ID removes one.
nothing_remembered = I remember nothing here yet. Add something with { $prefix }remember TEXT.
nothing_matches = Nothing that I remember here has those words.

## Refusals

wrong_length = a memory has 1 to { $limit } characters, and this has { $chars }
only_admins_remember_for_all = only an admin can add a memory for the whole org
all_is_for_admins = only an admin can use { $prefix }remember all. If your text starts with that word, put it in quotation marks
already_remembered = that is remembered already, as { $id }
memory_is_full = there are { $limit } memories here already, which is the most; forget some first
no_such_memory = there is no memory { $id }
only_author_or_admin = only a memory's author or an admin can forget it
