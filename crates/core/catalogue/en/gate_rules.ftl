### Why the gate refuses a call, and what admins are told of an org's rules.

## Refusals

no_such_tool = there is no tool named { $tool }
no_longer_a_write = { $tool } is no longer a write
arguments_too_large = the arguments are over { $limit } KB
arguments_do_not_fit = the arguments do not fit { $tool }: { $faults }
viewer_cannot_write = { $tool } is a write, and { $name } is a viewer, who can only read
firewall_refuses = { $org }'s firewall does not allow { $tool }
policy_refuses = the policy for { $policy } does not let { $name } call { $tool }
org_is_frozen = { $org } is frozen: no write runs until an admin sends { $prefix }unfreeze
token_revoked = the token that asked for it has been revoked, or has expired
account_unlinked = the account that asked for it is no longer linked
too_many_steps = one YES can cover { $max_steps } steps at most
too_many_requests = { $most } requests of { $name }'s are waiting already, or were just cancelled
too_few_approvers = policy needs approval from { $needed } besides the requester, and too few people could give it ({ $available } can be asked)
shortage_with_cause = { $shortage }; { $cause }
seconders_unlinked = no chat account is linked for { $names }
seconders_unconfirmed = an admin has yet to confirm { $names }, by giving them a role or a group
seconders_are_viewers = a viewer cannot second, which leaves out { $names }
seconders_unreachable = the prompt could not be sent to { $names }
no_further_seconders = it names { $seconders }, and nobody can second their own request
names_and_more = { $names } and { $others } more
nobody_can_second = policy needs a second person, so this change needs one too, and nobody else can second; only the command line can make it
no_account_to_ask = this write needs { $name }'s YES in chat, and no chat account of theirs is connected
store_unavailable = assent's own store is unavailable; try again shortly

## A freeze

frozen_by = { $org } is frozen, by { $admin }. { $meaning }
unfrozen_by = { $org } is unfrozen, by { $admin }. { $meaning }
already_frozen = { $org } is already frozen
already_unfrozen = { $org } is already unfrozen

## A policy, in words

policy_loosened =
    The policy for { $policy } was loosened.
    Before: { $before }.
    Now: { $after }.
policy_with_condition = { $pattern } when { $condition }
rule = open to { $callers }; a write needs { $approval }
own_yes = the requester's YES
own_yes_within = the requester's YES, within { $wait }
own_yes_and_others = the requester's YES and { $others } more from { $seconders }, within { $wait }
anyone = anyone
members_and_admins = members and admins
admins = admins
nobody = nobody
