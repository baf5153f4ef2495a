// The fields with which a card's post is edited, and the edits that have not been sent yet.

import { element } from './element.js';
import { request } from './gateway.js';

/**
 * @typedef {{ integrationId: string, type: string, date: string | null, postsAndComments: { content: string }[] }} Post
 * @typedef {{ id: string, name: string }} Channel
 * @typedef {{ args: { socialPost: Post[] }, isSent: boolean }} Edit
 */

const NARROW_LINE = 30;
const TIMINGS = [['schedule', 'Schedule'], ['now', 'Publish now'], ['draft', 'Save as a draft']];

/** @type {Promise<Channel[]> | undefined} */
let channels;

/**
 * Without the list, a post's own channel is the only choice.
 * @returns {Promise<Channel[]>}
 */
function listChannels() {
  const listing = async () => (await (await request('POST', '/api/v1/tools/integrationList')).json()).result.channels;
  return (channels ??= listing().catch(() => []));
}

/**
 * The edit of a request that this tab has kept, also through a reload.
 * @param {string} request
 * @returns {Edit | undefined}
 */
export function keptEdit(request) {
  try {
    return JSON.parse(sessionStorage.getItem(`assent.edit.${request}`) ?? 'null') ?? undefined;
  } catch {
    return undefined;
  }
}

/**
 * Returns whether the browser would store it.
 * @param {string} request
 * @param {Edit | undefined} edit
 */
export function keepEdit(request, edit) {
  try {
    if (edit) sessionStorage.setItem(`assent.edit.${request}`, JSON.stringify(edit));
    else sessionStorage.removeItem(`assent.edit.${request}`);
    return true;
  } catch {
    return false;
  }
}

/**
 * Fields that write into `post` as they are typed in.
 * @param {Post} post
 * @param {Post} original the post as it was asked for, which `post` is a copy or an edit of
 */
export function composer(post, original) {
  const option = (/** @type {string[]} */ [value, label]) => element('option', { value }, label);
  const channel = element('select', {});
  channel.oninput = () => (post.integrationId = channel.value);
  channel.append(option([post.integrationId, post.integrationId === original.integrationId ? 'As above' : 'Another channel']));
  listChannels().then((all) => {
    if (!all.some(({ id }) => id === post.integrationId)) return;
    channel.replaceChildren(...all.map(({ id, name }) => option([id, name])));
    channel.value = post.integrationId;
  });

  // The server gives the time in the member's own zone, and reads one with no offset in that zone.
  const local = (/** @type {string | null} */ time) => (time && /^\d/.test(time) ? time.slice(0, 16) : '');
  const date = element('input', { type: 'datetime-local', value: local(post.date), disabled: post.type === 'now' });
  date.oninput = () => (post.date = date.value === local(original.date) ? original.date : date.value);
  date.required = post.type === 'schedule';
  const timing = element('select', {}, ...TIMINGS.map(option));
  timing.value = post.type;
  timing.oninput = () => {
    post.type = timing.value;
    date.disabled = post.type === 'now';
    // Or "Schedule" would keep the date "now", and publish at once.
    date.required = post.type === 'schedule';
  };

  const texts = post.postsAndComments.map((item, position) => {
    // None of it may hide below the edge, in a browser that does not size a field to its content.
    const rows = item.content.split('\n').reduce((sum, line) => sum + 1 + Math.floor(line.length / NARROW_LINE), 2);
    const text = element('textarea', { value: item.content, rows });
    text.oninput = () => (item.content = text.value);
    return element('label', { className: 'whole' }, position ? `Follow-up ${position}` : 'Text', text);
  });
  return element('div', { className: 'composer' },
    ...texts,
    element('label', {}, 'Channel', channel),
    element('label', {}, 'Publishing', timing),
    element('label', {}, 'Date and time', date));
}
