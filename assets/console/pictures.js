// Adds pictures to a post's form, from the library or from the disk. One from the disk is uploaded at once.

const csrf = document.querySelector('meta[name=csrf]')?.getAttribute('content') ?? '';

/**
 * Gives a picture its row in the field, or ticks the row that it has.
 * @param {HTMLFieldSetElement} field
 * @param {{ id: string, name: string, alt?: string }} picture
 */
function attach(field, { id, name, alt = '' }) {
  const key = `${field.dataset.item}.${id}`;
  const known = field.elements.namedItem(`picture.${key}`);
  if (known instanceof HTMLInputElement) {
    known.checked = true;
    return;
  }
  const template = field.querySelector('template');
  if (!template) return;
  const row = document.importNode(template.content, true);
  const [tick, description] = row.querySelectorAll('input');
  const [tickLabel, descriptionLabel] = row.querySelectorAll('span');
  row.querySelector('img')?.setAttribute('src', `/files/${id}`);
  tick.name = `picture.${key}`;
  tickLabel.textContent = `Attach ${name}`;
  description.name = `alt.${key}`;
  description.value = alt;
  descriptionLabel.textContent = `What ${name} shows`;
  template.before(row);
}

/**
 * Uploads a file and attaches it. Returns the words of a refusal.
 * @param {HTMLFieldSetElement} field
 * @param {File} file
 */
async function upload(field, file) {
  const address = `/posts/pictures?${new URLSearchParams({ name: file.name })}`;
  const answer = await fetch(address, { method: 'POST', headers: { 'x-csrf-token': csrf }, body: file });
  if (answer.ok) return attach(field, await answer.json());
  const page = new DOMParser().parseFromString(await answer.text(), 'text/html');
  return page.querySelector('#words')?.textContent ?? `The gateway answered ${answer.status} to ${file.name}.`;
}

/**
 * @param {HTMLFieldSetElement} field
 * @param {HTMLInputElement} chooser
 */
async function uploadChosen(field, chooser) {
  const status = field.querySelector('[role=status]');
  if (!status || !field.form) return;
  const files = [...(chooser.files ?? [])];
  const refusals = [];
  // A busy form is not sent, so no post is saved without a picture that is still on its way.
  field.form.ariaBusy = 'true';
  chooser.disabled = true;
  status.classList.remove('bad');
  for (const file of files) {
    status.textContent = `Uploading ${file.name}…`;
    refusals.push(await upload(field, file).catch(() => `${file.name} did not reach the gateway.`));
  }
  status.textContent = refusals.filter(Boolean).join('\n');
  status.classList.add('bad');
  chooser.value = '';
  chooser.disabled = false;
  chooser.focus();
  field.form.ariaBusy = 'false';
}

for (const field of document.querySelectorAll('fieldset.pictures')) {
  if (!(field instanceof HTMLFieldSetElement)) continue;
  field.querySelector('button')?.addEventListener('click', () => {
    const library = field.querySelector('select');
    if (!library?.value) return;
    const [chosen] = library.selectedOptions;
    attach(field, { id: chosen.value, name: chosen.text, alt: chosen.dataset.alt });
    library.value = '';
  });
  const chooser = field.querySelector('input[type=file]');
  if (chooser instanceof HTMLInputElement) chooser.addEventListener('change', () => uploadChosen(field, chooser));
}

export {};
