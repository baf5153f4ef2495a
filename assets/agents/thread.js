// The thread as the server has kept it, a page of entries at a time.

import { isUnsettled } from './card.js';
import { find, follow, redrawn } from './element.js';
import { draw } from './entries.js';
import { request } from './gateway.js';

/** @typedef {import('./entries.js').Entry} Entry */

/** How long the server is given to store an answer that was stopped. */
const [STORING_TRIES, STORING_MILLISECONDS] = [15, 200];

const log = find('#log', HTMLElement);
const earlierButton = find('#earlier', HTMLElement);

/** @param {Entry} entry */
const stateOf = (entry) => (entry.kind === 'card' ? JSON.stringify([entry.action.verdict, entry.action.work]) : '');

export class Thread {
  /** Each entry that is shown, with its element. @type {Map<number, { entry: Entry, node: HTMLElement }>} */
  #drawn = new Map();
  /** The latest entry that is shown. @type {Entry | undefined} */
  #last;
  /** Where the entries that come before those shown end. @type {number | null} */
  #earlier = null;
  #refreshes = 0;
  #answer;

  /**
   * @param {string} id
   * @param {import('./entries.js').AnswerCard} answer
   */
  constructor(id, answer) {
    this.path = `/copilot/threads/${encodeURIComponent(id)}`;
    this.#answer = answer;
  }

  /** Whether it may change soon, with nothing done on this page. */
  get isUnsettled() {
    return this.#last?.kind === 'said' || this.#unsettledCards().length > 0;
  }

  /**
   * Draws what is new, and each card whose state has changed. One that is being edited is left alone.
   * @param {HTMLElement} drafts which the new entries take the place of
   */
  async refresh(drafts) {
    const page = await this.#latest();
    if (!page) return;
    if (!this.#last) this.#offerEarlier(page.earlier);
    const added = page.entries.filter(({ id }) => id > (this.#last?.id ?? -1));
    this.#redrawCards(page.entries);
    if (!added.length && !drafts.hasChildNodes()) return;
    follow(() => {
      drafts.replaceChildren();
      log.append(...added.map((entry) => this.#draw(entry)));
    });
    this.#last = added.at(-1) ?? this.#last;
  }

  /** For while a run's drafts stand for what is new. */
  async refreshCards() {
    this.#redrawCards((await this.#latest())?.entries ?? []);
  }

  /** Waits briefly for the answer to the last message to be stored. After a stop or a reload, that takes a moment. */
  async untilAnswered() {
    for (let tries = 0; tries < STORING_TRIES; tries++) {
      if ((await this.#page()).entries.at(-1)?.kind !== 'said') return;
      await new Promise((resolve) => setTimeout(resolve, STORING_MILLISECONDS));
    }
  }

  /** Adds the page before those shown, and leaves what is on the screen where it is. */
  async showEarlier() {
    const before = this.#earlier;
    if (before === null) return;
    const { entries, earlier } = await this.#page(before);
    if (before !== this.#earlier) return;
    const first = log.firstElementChild;
    const top = first?.getBoundingClientRect().top ?? 0;
    log.prepend(...entries.filter(({ id }) => !this.#drawn.has(id)).map((entry) => this.#draw(entry)));
    this.#offerEarlier(earlier);
    scrollBy(0, (first?.getBoundingClientRect().top ?? 0) - top);
    redrawn();
  }

  /**
   * @param {number} [before]
   * @returns {Promise<{ entries: Entry[], earlier: number | null }>}
   */
  async #page(before) {
    return (await request('GET', before === undefined ? this.path : `${this.path}?before=${before}`)).json();
  }

  /** The latest entries, back to the last one shown and to every card that may change. Nothing, if a later call has begun. */
  async #latest() {
    const number = ++this.#refreshes;
    const backTo = Math.min(this.#last?.id ?? Infinity, ...this.#unsettledCards());
    let { entries, earlier } = await this.#page();
    while (earlier !== null && earlier > backTo) {
      const page = await this.#page(earlier);
      entries = [...page.entries, ...entries];
      earlier = page.earlier;
    }
    return number === this.#refreshes ? { entries, earlier } : undefined;
  }

  #unsettledCards() {
    const entries = [...this.#drawn.values()].map(({ entry }) => entry);
    return entries.filter((entry) => entry.kind === 'card' && isUnsettled(entry.action)).map(({ id }) => id);
  }

  /** @param {Entry[]} entries */
  #redrawCards(entries) {
    for (const entry of entries) {
      const old = this.#drawn.get(entry.id);
      if (old && stateOf(old.entry) !== stateOf(entry)) follow(() => old.node.replaceWith(this.#draw(entry)));
    }
  }

  /** @param {Entry} entry */
  #draw(entry) {
    const node = draw(entry, this.#answer);
    this.#drawn.set(entry.id, { entry, node });
    return node;
  }

  /** @param {number | null} earlier */
  #offerEarlier(earlier) {
    this.#earlier = earlier;
    earlierButton.hidden = earlier === null;
  }
}
