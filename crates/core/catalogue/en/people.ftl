### Groups, invitations, joining and leaving.

## Groups

bad_group_name = a group's name is one word of 1 to { $max } letters, digits, - and _, which { $typed } is not
group_and_member = @{ $name } is both a group and a member; write { $name } for the member, or make the group under another name
no_such_group_or_member = { $org } has no group or member named { $name }
no_such_group = { $org } has no group named @{ $group }
group_has_members_name = a member is named { $name }, so give the group another name
set_group = Set who is in the group @{ $group }
label_added = Added
label_removed = Removed

## Invitations

invite_account = Send { $account } a connect code for { $name } ({ $role })
add_member_and_invite = { $addition }, and send their connect code to { $account }
you_are_invited = You are invited to { $org } as { $name } ({ $role }). To accept, send me this within { $lifetime }. After that, send { $prefix }join for a new code.

    { $prefix }connect { $code }
invited_write_directly = You are invited. Send me { $prefix }join in a direct chat, and I will give you your connect code there.
invited = Invited { $name } as { $role }. Their code goes to them in a direct chat.
not_reached = I could not reach { $name } in a direct chat. They get their code if they send me { $prefix }join there within { $lifetime }.
invite_several = Invite { $count } people
label_invited = Invited
open_invitation = not connected, but account { $account } is invited
invitation_of = account { $account } may connect as { $name }
invitation_waits = Inviting { $name } needs a second person, and I have asked (request { $request }).
already_a_member = I did not invite { $mention }, who is already a member as { $name }.
account_not_told = I could not reach { $mention }: this platform does not tell me whose account that is. They can send me { $prefix }join.
name_is_in_use = I did not invite { $name } (account { $account }), since that name or one like it is in use. To invite them as that member or under another name, mention them alone and add: as NAME
invite_by_mention_here = mention the people to invite, or send { $prefix }invite NAME to me in a direct chat
too_many_mentions = mention { $max } people at most
account_is_linked = that account is already linked to a member

## Joining

about_join = Ask the admins to let you in
already_joined = You are already in { $org }, as { $name }.
join_where = I serve several teams, and cannot tell from here which is yours. Send { $prefix }join in a room of your team, or ask an admin for a connect code.
join_asked = I have asked the admins, and will tell you their answer.
join_asked_before = You have asked already. You can ask once in { $wait }.
join_too_busy = Many people have just asked to join. Please ask again in an hour, or ask an admin for a connect code.
join_nobody_to_ask = I cannot put that to an admin now. Please ask one for a connect code.
join_declined = The request of { $name } to join was not approved.
let_join = Let { $name } join { $org } as { $role }
let_join_warning = They chose that name themselves. Say NO unless you know whose account this is
join_now_needs_second = policy now needs a second person for this, so invite them instead
asks_to_join = Someone who is not a member
label_before = Before
was_here_before = This account has been linked or invited here before
joined_as = That name was taken meanwhile, so theirs is { $name }
joined_with_workspace = Welcome to { $org }, { $name } ({ $role }). I change nothing without your YES.

## Roles, and leaving

about_role = Change a member's role
about_remove = Remove a member
not_a_member = { $mention } is not a member of { $org }
confirms_member = They joined with their workspace, and no admin has confirmed them before
unconfirmed = cannot second yet
role_set = The role of { $name } is now { $role }.
role_needs_second = That needs a second person, and I have asked (request { $request }).
removed = Removed { $name } from { $org }.
removal_ended = { $count ->
        [one] That ended one piece of work that waited on them.
       *[other] That ended { $count } pieces of work that waited on them.
    }
last_account_deactivated = { $name }'s account on { $platform } was deactivated, so I unlinked it and revoked their sessions and tokens. To remove them too, send: { $prefix }remove { $name }
one_account_deactivated = { $name }'s account on { $platform } was deactivated, so I unlinked it. Their other accounts and their tokens still work. To end those too, send: { $prefix }remove { $name }
