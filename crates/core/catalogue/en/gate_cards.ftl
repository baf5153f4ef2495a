### The words of a request's card in a room, of proposals and questions, and of a standing YES.

## Who asks

asks = { $requester } asks (request { $id }):
proposes = { $proposer } proposes this (request { $id }):
nobody_to_ask = nobody who could approve that has a linked chat account
as_proposal = by a YES to a proposal
will_be_shown_in = This request and your own words will be shown in #{ $room }.

## Who is still needed

approved_so_far = { $given } of { $total }: confirmed by { $names }.
needs_more =
    { $count ->
        [one] It needs one more YES, from { $who }.
       *[other] It needs { $count } more, from { $who }.
    }
needs_yes =
    { $count ->
        [one] It needs one YES, from { $who }.
       *[other] It needs a YES from { $count } people, among { $who }.
    }
how_to_answer = Use a button, reply to this message, or say: yes { $id }

## To an answer on a card

needs_approval_on_card = Confirmed, and it still needs approval (request { $id }). { $needed }
only_requester_so_far = That request is not yours to answer. Only { $requester } can confirm it, before anyone else is asked.
not_among_approvers = That request is not yours to answer. { $needed }
may_not_call = That request is not yours to answer: { $cause }. It waits for someone who may call it.
needed_to_second = You are needed to second that, so somebody else must say YES first. It still waits.
waits_out_freeze = Nothing ran, and the request still waits: { $cause }.
say_which_card = To answer that request, use its button, or say “yes { $id }” or “no { $id }”.
before_the_card = That came before the request was shown, so nothing ran. It still waits.

## A script's question or notice

operators_script = A script of the operator's
members_script = A script of { $member }'s
question_headline = Say YES to this question
question_label = question
question_answered = ✅ { $names } said YES.
notice =
    { $asker } says:
    { $quote }

## A standing YES

standing_granted = Until { $until }, this YES also covers your further calls of { $tool } here, with any values. Say stop to end it.
standing_used = This was covered by your standing YES for { $tool }, which lasts until { $until }. Say stop to end it.
standing_ended = Your standing YES has ended.
standing_listed = Your standing YES covers { $tool } here, with any values, until { $until }.
standing_not_allowed = No policy allows a standing YES for that call, so nothing ran. The request still waits: say yes to run it once.
standing_too_long = A standing YES for that call lasts { $limit } at most, so nothing ran. The request still waits.
standing_for_one_tool = A standing YES covers one tool, and this request has several, so nothing ran. It still waits.
standing_for_own_request = A standing YES is only for what you asked for here yourself, so nothing ran. The request still waits.
