// Draws one entry of a thread.

import { card } from './card.js';
import { element, follow, markup } from './element.js';

/**
 * @typedef {{ id: number } & ({ kind: 'said' | 'notice', text: string }
 *   | { kind: 'reply', nodes: import('./element.js').Markup[] }
 *   | { kind: 'call', name: string, args: string, result: string | null }
 *   | { kind: 'file', name: string, path: string, picture: boolean }
 *   | { kind: 'card', action: import('./card.js').Action })} Entry
 * @typedef {(request: string, payload: import('./card.js').Payload) => Promise<void>} AnswerCard
 */

/** @param {string} name */
export function call(name) {
  const [args, result] = [element('pre', {}), element('pre', { hidden: true })];
  const node = element('details', { className: 'call' }, element('summary', {}, name), args, result);
  /** @param {string} content */
  const end = (content) => {
    Object.assign(result, { hidden: false, textContent: content });
    // A write that was parked has not run, and must not look as if it had.
    const isParked = content.startsWith('{"needsConfirmation"');
    node.classList.add(isParked ? 'asked' : content.startsWith('{"error"') ? 'refused' : 'ended');
  };
  return { node, args, end };
}

/**
 * Keeps the end of the thread in sight if only this picture, by loading, has pushed it out.
 * @param {Event} event
 */
function followPicture({ target }) {
  const height = target instanceof HTMLElement ? target.offsetHeight : 0;
  follow(() => {}, height);
}

/**
 * @param {Entry} entry
 * @param {AnswerCard} answer
 */
export function draw(entry, answer) {
  switch (entry.kind) {
    case 'said':
      return element('p', { className: 'said' }, entry.text);
    case 'notice':
      return element('p', { className: 'notice warn' }, entry.text);
    case 'reply':
      return element('div', { className: 'reply' }, ...entry.nodes.map(markup));
    case 'call': {
      const { node, args, end } = call(entry.name);
      args.append(entry.args);
      // A call is stored when its turn is over, so one with no result was cut off.
      if (entry.result === null) node.classList.add('stopped');
      else end(entry.result);
      return node;
    }
    case 'file':
      return element('a', { className: 'file', href: entry.path },
        entry.picture ? element('img', { src: entry.path, alt: entry.name, onload: followPicture }) : entry.name);
    case 'card':
      return card(entry.action, (payload) => answer(entry.action.id, payload));
  }
}
