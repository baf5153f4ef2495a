// Keeps the part of a page that is marked `live` up to date, for as long as the gateway marks it so.

const PAUSE_MS = 2000;

/**
 * Changes only what differs, so that focus, a selection and an open dialog all stay.
 * @param {ChildNode} shown
 * @param {ChildNode} fresh
 */
function update(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (shown instanceof HTMLDialogElement && shown.open && fresh.nodeName === 'DIALOG') return;
  const bare = shown.cloneNode();
  // A form that was refused has this attribute, which the gateway never draws.
  if (bare instanceof HTMLFormElement) bare.removeAttribute('aria-busy');
  const isAlike = shown instanceof Element && bare.isEqualNode(fresh.cloneNode());
  if (!isAlike) return shown.replaceWith(fresh);
  // A form may be showing a refusal.
  if (shown instanceof HTMLFormElement) return;
  const shownChildren = [...shown.childNodes];
  const freshChildren = [...fresh.childNodes];
  for (const [index, child] of shownChildren.entries()) {
    const freshChild = freshChildren[index];
    if (freshChild) update(child, freshChild);
    else child.remove();
  }
  shown.append(...freshChildren.slice(shownChildren.length));
}

/** @param {Element} shown */
async function refresh(shown) {
  const address = new URL(location.href);
  address.searchParams.set('live', 'true');
  const text = await fetch(address).then((answer) => (answer.ok ? answer.text() : ''), () => '');
  const fresh = new DOMParser().parseFromString(text, 'text/html').querySelector('.live, .settled');
  // The stylesheet then says that what is shown may be out of date.
  shown.classList.toggle('stale', !fresh);
  if (!fresh || shown.isEqualNode(fresh)) return;
  update(shown, fresh);
  dispatchEvent(new Event('redrawn'));
}

async function keepUpToDate() {
  const shown = document.querySelector('.live');
  // A request now could use up the notice that a form's next page is to show.
  const isSending = document.querySelector('form[aria-busy=true]');
  if (shown && !isSending && !document.hidden) await refresh(shown);
  setTimeout(keepUpToDate, PAUSE_MS);
}

setTimeout(keepUpToDate, PAUSE_MS);
