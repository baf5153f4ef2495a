// Lets only a deliberate press send a form or approve a request. Every page loads this.
//
// - No form is sent by the second half of a double click, or by a key that is held down.
// - A button marked `data-approves`, or one that removes something, is not pressed by Enter in a field.
// - A button marked `data-approves` takes no click for a moment after it has appeared, moved or come back into sight.

const SETTLE_MILLISECONDS = 600;

/** The key that is down. @type {KeyboardEvent | undefined} */
let key;
let settling = 0;

/** @param {string | null} value */
function markApprovals(value) {
  for (const button of document.querySelectorAll('[data-approves]')) button.ariaDisabled = value;
}

/** Call this after any change that could have put such a button under the pointer. */
function holdApprovals() {
  markApprovals('true');
  clearTimeout(settling);
  settling = setTimeout(() => markApprovals(null), SETTLE_MILLISECONDS);
}

/**
 * @param {HTMLButtonElement} button
 * @param {number} clicks how many in a row, or 0 from the keyboard
 */
function isAccident(button, clicks) {
  const approves = 'approves' in button.dataset;
  if (!approves && !(button.form && button.type === 'submit')) return false;
  if (clicks > 0) return clicks > 1 || (approves && button.ariaDisabled === 'true');
  if (!key) return false;
  return key.repeat || (key.target !== button && (approves || button.classList.contains('danger')));
}

addEventListener('keydown', (event) => (key = event.key === 'Enter' ? event : undefined), true);
addEventListener('keyup', () => (key = undefined), true);
// The key may come up in another window.
addEventListener('blur', () => (key = undefined));

addEventListener('click', (event) => {
  const button = event.target instanceof Element ? event.target.closest('button') : null;
  if (!button || !isAccident(button, event.detail)) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}, true);

// A script that changes the page sends `redrawn`. A click that brings the window forward comes with its `focus`.
for (const name of ['redrawn', 'pageshow', 'focus']) addEventListener(name, holdApprovals);
holdApprovals();
