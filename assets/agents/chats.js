// The list of the person's chats.

import { element, find } from './element.js';
import { request } from './gateway.js';

const list = find('#threads ul', HTMLElement);
export const earlierChats = find('#threads > button', HTMLElement);

/**
 * Lists the latest chats, or adds those that come after the first `skip`.
 * @param {string} current the id of the chat that is open
 */
export async function listChats(current, skip = 0) {
  /** @type {{ threads: { id: string, title: string }[], hasEarlier: boolean }} */
  const { threads, hasEarlier } = await (await request('GET', `/copilot/threads?skip=${skip}`)).json();
  const links = threads.map(({ id, title }) => {
    const properties = { href: `/agents?thread=${id}`, title, ariaCurrent: id === current ? 'page' : null };
    return element('li', {}, element('a', properties, title));
  });
  list.replaceChildren(...[...list.children].slice(0, skip), ...links);
  earlierChats.hidden = !hasEarlier;
}

/** @param {string} current */
export const listEarlierChats = (current) => listChats(current, list.childElementCount);
