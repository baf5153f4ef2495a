// Keeps the card of an action that is running or queued up to date, until it has an outcome.

const POLL_MILLISECONDS = 2000;

/** @param {Element} shown */
async function follow(shown) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    if (document.hidden) continue;
    const answer = await fetch(location.href).catch(() => undefined);
    if (!answer?.ok) continue;
    const page = new DOMParser().parseFromString(await answer.text(), 'text/html');
    const card = page.querySelector('main .card');
    if (card && card.outerHTML !== shown.innerHTML) shown.replaceChildren(card.cloneNode(true));
    if (!page.querySelector('.under-way')) return;
  }
}

const underWay = document.querySelector('.under-way');
if (underWay) {
  underWay.ariaLive = 'polite';
  follow(underWay);
}
