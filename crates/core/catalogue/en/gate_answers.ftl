### What the gate says to a YES or NO that does not settle its action.

needs_approval = Confirmed, and it still needs approval. I asked { $names } (request { $id }).
confirmed_and_waiting = You have confirmed this, and it still needs approval: { $summary }
confirmed_already = You have already confirmed that.
not_yours = That request is not yours to answer.
second_needs_account = To second a request you need a linked chat account, and you have none.
shown_elsewhere = That request was shown in another chat, or before this one's members changed. Answer it there, or ask again.
never_shown = I could not show you that request, so you can't confirm it.
redis_away = I can't reach Redis, so nothing ran. The request still waits: answer again in a moment.
no_such_step = There is no step { $step }, so nothing ran. The request still waits.
only_requester_chooses = Only the person who asked can choose steps. Reply YES to all that is shown, or NO.
can_no_longer_approve = You can no longer approve that request.
no_longer_waiting =
    That request is no longer waiting: { $summary }
    { $status }
which_one =
    Several requests are waiting for you. Which do you mean?

    { $choices }

    Answer with its id, like: yes { $example }
choice =
    { $id } (asked by { $requester })
    { $summary }
