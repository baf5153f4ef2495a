// Sends a form marked `data-send` without leaving the page, so that a refusal is shown beside what was typed.

const csrf = document.querySelector('meta[name=csrf]')?.getAttribute('content') ?? '';

/**
 * A file goes as the whole body, so that the server can store it as it arrives.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 * @param {string} [confirmed] the question that the person has said yes to
 */
function send(form, button, confirmed) {
  const address = new URL(form.getAttribute('action') ?? '', location.href);
  const fields = new URLSearchParams();
  /** @type {File | undefined} */
  let file;
  for (const [name, value] of new FormData(form, button)) {
    if (value instanceof File) file = value;
    else if (name !== 'csrf') fields.append(name, value);
  }
  if (confirmed) fields.append('confirmed', confirmed);
  if (file) address.search = `${fields}&${new URLSearchParams({ name: file.name })}`;
  return fetch(address, { method: 'POST', headers: { 'x-csrf-token': csrf }, body: file ?? fields });
}

/**
 * The button that answers the gateway's question, if it asked one. It is no submit button, so Enter in a field never presses it.
 * @param {Response} answer
 */
function answerButton({ headers }) {
  const question = headers.get('x-question');
  if (!question) return [];
  const button = Object.assign(document.createElement('button'), { type: 'button', className: 'danger', textContent: headers.get('x-answer') });
  button.dataset.confirms = question;
  return ['\n', button];
}

/**
 * Follows the answer, and returns what to show of a refusal or a question.
 * @param {Response} answer
 */
async function follow(answer) {
  const next = answer.headers.get('location');
  if (next) return location.assign(next);
  const page = new DOMParser().parseFromString(await answer.text(), 'text/html');
  if (!answer.ok) return [page.querySelector('#words')?.textContent ?? `The gateway answered ${answer.status}.`, ...answerButton(answer)];
  // A page that is shown once, such as a new secret.
  document.title = page.title;
  document.body.replaceWith(page.body);
  document.querySelector('h1')?.setAttribute('tabindex', '-1');
  document.querySelector('h1')?.focus();
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 * @param {string} [confirmed]
 */
async function submit(form, button, confirmed) {
  if (form.ariaBusy === 'true') return;
  form.ariaBusy = 'true';
  const refusal = await send(form, button, confirmed)
    .then(follow)
    .catch(() => ['The gateway did not answer. Reload the page to see whether this went through.']);
  if (!refusal) return;
  form.ariaBusy = 'false';
  const alert = form.querySelector('[role=alert]');
  alert?.replaceChildren(...refusal);
  alert?.scrollIntoView({ block: 'nearest' });
}

document.addEventListener('submit', (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || !('send' in form.dataset)) return;
  event.preventDefault();
  submit(form, event.submitter);
});

document.addEventListener('click', ({ target, detail }) => {
  // The second half of a double click may land on a button that the first half brought up.
  if (!(target instanceof HTMLButtonElement) || !target.form || !target.dataset.confirms || detail > 1) return;
  submit(target.form, null, target.dataset.confirms);
});

document.addEventListener('click', async ({ target }) => {
  if (!(target instanceof HTMLButtonElement)) return;
  const { copies } = target.dataset;
  const dialog = target.nextElementSibling;
  if ('opens' in target.dataset && dialog instanceof HTMLDialogElement) dialog.showModal();
  if ('closes' in target.dataset) target.closest('dialog')?.close();
  if (copies) {
    // The clipboard is closed to pages that came over plain HTTP from another machine.
    const copied = await navigator.clipboard?.writeText(copies).then(() => true, () => false);
    target.textContent = copied ? 'Copied' : 'Select it to copy';
  }
});

// The walk-through goes on by itself, once what it waits for has happened in chat.
setInterval(async () => {
  const next = document.querySelector('a.awaiting');
  if (!(next instanceof HTMLAnchorElement) || document.hidden) return;
  const page = await fetch(next.href).then((answer) => answer.text(), () => '');
  /** @param {Document} of */
  const done = (of) => of.querySelectorAll('.steps .done').length;
  if (done(new DOMParser().parseFromString(page, 'text/html')) > done(document)) next.click();
}, 1500);

// A page that Back restores would otherwise still have its form busy.
addEventListener('pageshow', ({ persisted }) => persisted && location.reload());

for (const input of document.querySelectorAll('input[name=timezone][value=""]')) {
  input.setAttribute('value', Intl.DateTimeFormat().resolvedOptions().timeZone);
}

document.querySelector('.tabs [aria-current]')?.scrollIntoView({ block: 'nearest', inline: 'center' });
