// The card of a parked write. It only asks: what a click does is for the gate to say.

import { composer, keepEdit, keptEdit } from './composer.js';
import { element, redrawn } from './element.js';

/**
 * @typedef {{ tool: string, args: any, headline: string, fields: { label: string, value: string }[] }} Step
 * @typedef {{ state: string, items: { state: string, text: string }[] }} Work
 * @typedef {{ id: string, state: string, has_started: boolean, steps: Step[], expires_at: string, warning: string | null,
 *   verdict: string, receipt: string | null, work: Work | null }} Action
 * @typedef {{ approved: boolean } | { editedArgs: unknown, step: number }} Payload
 * @typedef {(payload: Payload) => Promise<void>} Answer
 * @typedef {import('./composer.js').Post} Post
 */

/** @type {Record<string, [string, string]>} */
const BADGES = {
  parked: ['Needs your approval', 'warn'],
  seconding: ['Needs another approval', 'warn'],
  running: ['Running', 'info'],
  succeeded: ['Done', 'good'],
  failed: ['Failed', 'bad'],
  unknown: ['Outcome unknown', 'bad'],
  cancelled: ['Cancelled', ''],
  expired: ['Expired', ''],
  superseded: ['Replaced', ''],
  stale: ['Out of date', ''],
};
/** These take the place of "Done", for an action whose work is not as it asked. @type {Record<string, [string, string]>} */
const WORK_BADGES = {
  queued: ['Queued', 'info'],
  manual: ['To do by hand', 'warn'],
  failed: BADGES.failed,
  unknown: BADGES.unknown,
  cancelled: ['Called off', ''],
  removed: ['No longer on record', ''],
};

/** @param {Action} action */
const workBadge = ({ state, work }) => (state === 'succeeded' && work ? WORK_BADGES[work.state] : undefined);

/** @param {Action} action */
function badge(action) {
  const ranInPart = action.has_started && ['cancelled', 'stale'].includes(action.state);
  const [label, tone] = ranInPart ? ['Stopped part-way', 'warn'] : (workBadge(action) ?? BADGES[action.state] ?? [action.state, '']);
  return element('span', { className: `badge ${tone}` }, label);
}

/**
 * Whether the card may change soon, with nothing done on this page.
 * @param {Action} action
 */
export function isUnsettled({ state, work }) {
  return ['parked', 'seconding', 'running'].includes(state) || Boolean(work?.items.some((item) => item.state === 'queued'));
}

/**
 * @param {Action} action
 * @param {Answer} answer
 * @returns {HTMLElement}
 */
export function card(action, answer) {
  // An edit replaces one step's arguments, so only the first post of a plan gets a composer.
  const step = action.steps.findIndex(({ tool }) => tool === 'schedulePostTool');
  return action.state === 'parked' ? openCard(action, step, answer) : closedCard(action, step, answer);
}

/**
 * @param {Action} action
 * @param {(Node | false | null | undefined)[]} parts
 */
function frame(action, ...parts) {
  const until = new Date(action.expires_at).toLocaleTimeString([], { timeStyle: 'short' });
  return element('form', { className: `card action ${action.state}`, ariaLabel: `Request ${action.id}` },
    element('div', { className: 'row' },
      badge(action),
      ['parked', 'seconding'].includes(action.state) && element('small', {}, `until ${until}`),
      element('a', { className: 'details', href: `/approvals/${action.id}` }, 'Details')),
    ...parts);
}

/**
 * @param {Action} action
 * @param {number} position
 * @param {Node[]} [composers]
 */
function section({ steps }, position, composers = []) {
  const { headline, fields, args } = steps[position];
  /** @type {Post[]} */
  const posts = composers.length ? args.socialPost : [];
  const texts = posts.flatMap((post) => post.postsAndComments.map(({ content }) => content));
  // A text with hidden characters differs from its field, and so is also shown with them spelt out.
  const facts = fields.filter(({ value }) => !texts.includes(value));
  return element('section', {},
    element('h2', {}, steps.length > 1 ? `${position + 1}. ${headline}` : headline),
    ...composers,
    facts.length > 0 && element('dl', { className: 'facts' },
      ...facts.flatMap(({ label, value }) => [element('dt', {}, label), element('dd', {}, value)])));
}

/**
 * @param {{ socialPost: Post[] }} edited
 * @param {{ socialPost: Post[] }} original
 */
const composers = (edited, original) => edited.socialPost.map((post, position) => composer(post, original.socialPost[position]));

/**
 * @param {Action} action
 * @param {number} step the one that can be edited, or -1
 * @param {Answer} answer
 */
function openCard(action, step, answer) {
  const original = action.steps[step]?.args;
  let editedArgs = keptEdit(action.id)?.args ?? structuredClone(original);
  const isEdited = () => JSON.stringify(editedArgs) !== JSON.stringify(original);
  const keep = (isSent = false) => keepEdit(action.id, isEdited() ? { args: editedArgs, isSent } : undefined);

  // Approve is no submit button, so Enter in a field can only have an edit checked.
  const approve = element('button', { type: 'button', className: 'primary', onclick: () => answer({ approved: true }) }, 'Approve');
  approve.dataset.approves = '';
  const check = element('button', { className: 'primary' }, 'Check the edit');
  const discard = element('button', { type: 'button' }, 'Discard the edit');
  const decline = element('button', { type: 'button', onclick: () => answer({ approved: false }) }, 'Decline');
  const notKept = element('p', { className: 'notice warn' }, 'This browser will not keep the edit. Check it before you do anything else.');
  const draw = (/** @type {number} */ position) => section(action, position, position === step ? composers(editedArgs, original) : []);
  const sections = action.steps.map((_, position) => draw(position));
  const form = frame(action, ...sections,
    action.warning ? element('p', { className: 'notice warn' }, action.warning) : null,
    notKept,
    element('div', { className: 'row' }, approve, check, discard, decline));

  const showEdit = () => {
    if (approve.hidden && !isEdited()) redrawn();
    form.classList.toggle('edited', isEdited());
    approve.hidden = isEdited();
    check.hidden = discard.hidden = !isEdited();
    notKept.hidden = keep() || !isEdited();
  };
  showEdit();
  form.addEventListener('input', showEdit);
  discard.addEventListener('click', () => {
    editedArgs = structuredClone(original);
    const restored = draw(step);
    sections[step].replaceWith(restored);
    sections[step] = restored;
    showEdit();
    restored.querySelector('textarea')?.focus();
  });
  form.addEventListener('submit', async (event) => {
    event.preventDefault();
    if (!isEdited()) return;
    keep(true);
    await answer({ editedArgs, step });
    // The card is still there if the edit was refused.
    if (form.isConnected) keep();
  });
  return form;
}

/**
 * @param {Action} action
 * @param {number} step
 * @param {Answer} answer
 */
function closedCard(action, step, answer) {
  // The sign that leads it is for chat, which has no badge.
  const verdict = action.verdict.replace(/^[^\p{L}\p{N}]+/u, '');
  const receipt = (action.state !== 'superseded' && action.receipt) || verdict;
  const outcome = [...(workBadge(action) ? [] : [receipt]), ...(action.work?.items.map(({ text }) => text) ?? [])];
  const withdraw = element('button', { type: 'button', onclick: () => answer({ approved: false }) }, 'Withdraw');
  const form = frame(action,
    ...action.steps.map((_, position) => section(action, position)),
    element('p', { className: 'soft receipt' }, outcome.join('\n')),
    action.state === 'seconding' && element('div', { className: 'row' }, withdraw),
    unusedEdit(action, step));
  form.addEventListener('submit', (event) => event.preventDefault());
  return form;
}

/**
 * What was typed into a card that then stopped waiting, to be copied from.
 * @param {Action} action
 * @param {number} step
 */
function unusedEdit(action, step) {
  const edit = keptEdit(action.id);
  if (!edit || (edit.isSent && action.state === 'superseded')) {
    keepEdit(action.id, undefined);
    return undefined;
  }
  const dismiss = element('button', { type: 'button' }, 'Discard the edit');
  const shown = element('div', { className: 'unused' },
    element('p', { className: 'notice warn' }, 'Your edit was not used, because this request no longer waits for you. Here it is, to copy.'),
    ...composers(edit.args, action.steps[step].args),
    element('div', { className: 'row' }, dismiss));
  for (const field of shown.querySelectorAll('textarea')) field.readOnly = true;
  for (const field of shown.querySelectorAll('input, select')) field.setAttribute('disabled', '');
  dismiss.addEventListener('click', () => {
    keepEdit(action.id, undefined);
    shown.remove();
    redrawn();
  });
  return shown;
}
