### Refusals about orgs, members and names. Each is a clause that its caller puts into a sentence,
### and the command line, the console and the API show the same words.

bad_name = a name is 1 to { $max } letters, digits, spaces and - _ . ' &, which { $typed } is not
bad_org_name = an org's name is 1 to { $max } letters, digits, spaces and - _ . , ' &, which { $typed } is not
bad_member_name = a member's name is an email address, or 1 to { $max } letters, digits, spaces and - _ . ' &, which { $typed } is not
not_a_role = { $typed } is not a role; the roles are viewer, member and admin
role = { $role }
not_a_time_zone = { $typed } is not a time zone; write one like Europe/Berlin or UTC
member_exists = { $org } already has a member named { $name }
no_such_member = { $org } has no member named { $name }
only_admin = { $name } is the only admin of { $org }; make someone else an admin first
org_is_gone = that org no longer exists
