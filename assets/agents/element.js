// Builds the page. Text only ever goes in as text: nothing here parses HTML.

/** @typedef {string | { tag: string, href?: string, start?: number, children: Markup[] }} Markup */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string | null | false | undefined)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children.flatMap((child) => child || []));
  return made;
}

/**
 * A model's Markdown, as the server has parsed it.
 * @param {Markup} node
 * @returns {Node | string}
 */
export function markup(node) {
  if (typeof node === 'string') return node;
  const made = document.createElement(node.tag);
  // A link's words are the model's, so its address is shown too.
  if (node.href) Object.assign(made, { href: node.href, title: node.href, target: '_blank', rel: 'noreferrer' });
  if (node.start !== undefined) made.setAttribute('start', String(node.start));
  // It may scroll sideways, and a keyboard must be able to do that.
  if (node.tag === 'table') made.tabIndex = 0;
  made.append(...node.children.map(markup));
  return made;
}

/**
 * @template {Element} Kind
 * @param {string} selector
 * @param {new () => Kind} kind
 */
export function find(selector, kind) {
  const found = document.querySelector(selector);
  if (!(found instanceof kind)) throw new Error(`the page has no ${selector}`);
  return found;
}

/** Says that things have moved, so that no Approve button takes a click that was meant for what was there before. */
export function redrawn() {
  // Later, since a button that is being made is not in the page yet.
  queueMicrotask(() => dispatchEvent(new Event('redrawn')));
}

/**
 * Keeps the end of the thread in sight through a change, unless the person has scrolled up to read.
 * @param {() => void} [change]
 * @param {number} [grown] how much the page has grown already
 */
export function follow(change, grown = 0) {
  const isAtEnd = !change || scrollY + innerHeight > document.body.scrollHeight - grown - 120;
  change?.();
  if (isAtEnd) scrollTo(0, document.body.scrollHeight);
  redrawn();
}
