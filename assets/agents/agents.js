// The chat with the agent. A run's events are drawn as drafts, which give way to the thread as the server kept it.

import { earlierChats, listChats, listEarlierChats } from './chats.js';
import { element, find, follow } from './element.js';
import { call } from './entries.js';
import { Refusal, events, request } from './gateway.js';
import { Thread } from './thread.js';
import { currentView } from './view.js';

/** The pauses between looks at a thread that may change grow from the first to the second. */
const [SHORTEST_PAUSE, LONGEST_PAUSE] = [400, 5000];

const chat = find('#chat', HTMLElement);
const drafts = find('#drafts', HTMLElement);
const problem = find('#problem', HTMLElement);
const form = find('#say', HTMLFormElement);
const message = find('#message', HTMLTextAreaElement);
const remove = find('#remove', HTMLElement);

const newId = () => crypto.getRandomValues(new Uint32Array(3)).join('-');
const threadId = new URLSearchParams(location.search).get('thread') ?? newId();
const thread = new Thread(threadId, (interruptId, payload) => run({ resume: [{ interruptId, status: 'resolved', payload }] }));
/** Set for as long as a run's events are being drawn. @type {AbortController | undefined} */
let running;
let nextLook = 0;

const isBusy = () => chat.ariaBusy === 'true';

/** @param {Response} answer */
async function watch(answer) {
  /** @type {Map<string, HTMLElement>} */
  const texts = new Map();
  /** @type {Map<string, ReturnType<typeof call>>} */
  const calls = new Map();
  for await (const event of events(answer)) {
    if (event.type === 'RUN_ERROR') throw new Refusal(event.message);
    if (event.type === 'RUN_FINISHED') return;
    follow(() => {
      if (event.type === 'TEXT_MESSAGE_START' && event.name) {
        // The gateway's own words are of a card, which shows them, or are kept as a notice.
        thread.refreshCards().catch(complain);
      } else if (event.type === 'TEXT_MESSAGE_START') {
        texts.set(event.messageId, drafts.appendChild(element('p', { className: 'draft' })));
      } else if (event.type === 'TEXT_MESSAGE_CONTENT') {
        texts.get(event.messageId)?.append(event.delta);
      } else if (event.type === 'TOOL_CALL_START') {
        const made = call(event.toolCallName);
        calls.set(event.toolCallId, made);
        drafts.append(made.node);
      } else if (event.type === 'TOOL_CALL_ARGS') {
        calls.get(event.toolCallId)?.args.append(event.delta);
      } else if (event.type === 'TOOL_CALL_RESULT') {
        calls.get(event.toolCallId)?.end(event.content);
      }
    });
  }
  throw new Refusal('The answer broke off.');
}

/** @param {unknown} error */
function complain(error) {
  if (error instanceof DOMException && error.name === 'AbortError') return;
  const words = error instanceof Refusal ? error.message : 'The gateway did not answer. Reload the page to see where things stand.';
  follow(() => (problem.textContent = words.charAt(0).toUpperCase() + words.slice(1)));
}

/**
 * Looks at the thread again and again while it may change: a card may run, be seconded, expire, or have its work end.
 * @param {boolean} [isDue] whether to look once in any case
 */
function keepLooking(isDue = false, pause = SHORTEST_PAUSE) {
  clearTimeout(nextLook);
  nextLook = setTimeout(async () => {
    keepLooking(false, Math.min(pause * 2, LONGEST_PAUSE));
    if (document.hidden || !(isDue || thread.isUnsettled)) return;
    if (running) await thread.refreshCards().catch(complain);
    else if (!isBusy()) await thread.refresh(drafts).catch(complain);
  }, pause);
}

/** Shows the thread as it is stored, and lets the person go on. */
async function settle(wasStopped = false) {
  await Promise.all([thread.refresh(drafts), listChats(threadId)]).catch(complain);
  remove.hidden = !document.querySelector('#log > *');
  chat.ariaBusy = 'false';
  keepLooking(wasStopped);
}

/** @param {{ text?: string, resume?: unknown[] }} input */
async function run({ text, resume }) {
  if (isBusy()) return;
  running = new AbortController();
  const { signal } = running;
  chat.ariaBusy = 'true';
  problem.replaceChildren();
  keepLooking();
  const messages = text ? [{ id: newId(), role: 'user', content: text }] : [];
  const input = { threadId, runId: newId(), messages, resume, forwardedProps: { view: currentView() } };
  try {
    const answer = await request('POST', '/copilot/agent', input, signal);
    if (text) {
      // Only now, so that a message that is refused is not lost.
      message.value = '';
      history.replaceState(null, '', `?thread=${threadId}`);
      drafts.append(element('p', { className: 'said' }, text));
      follow();
    }
    await watch(answer);
  } catch (error) {
    complain(error);
  }
  running = undefined;
  if (signal.aborted) await thread.untilAnswered().catch(complain);
  await settle(signal.aborted);
  // Never a card's button, which the next Enter would press.
  if (document.activeElement === document.body) message.focus({ preventScroll: true });
}

form.addEventListener('submit', (event) => {
  event.preventDefault();
  if (message.value.trim()) run({ text: message.value.trim() });
});

message.addEventListener('keydown', (event) => {
  // Enter also ends the composing of a word, in Japanese say, and that sends nothing.
  if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
});

// Stop takes the place of Send, so the second half of a double click on Send lands on it.
find('#stop', HTMLElement).addEventListener('click', ({ detail }) => detail > 1 || running?.abort());
find('#earlier', HTMLElement).addEventListener('click', () => thread.showEarlier().catch(complain));
earlierChats.addEventListener('click', () => listEarlierChats(threadId).catch(complain));
document.addEventListener('visibilitychange', () => keepLooking(true));

remove.addEventListener('click', () => {
  if (!confirm('Delete this chat? The agent forgets it, and a request that still waits for you is cancelled.')) return;
  request('DELETE', thread.path).then(() => location.assign('/agents'), complain);
});

for (const starter of document.querySelectorAll('#welcome button')) {
  starter.addEventListener('click', () => run({ text: starter.textContent ?? '' }));
}

await thread.untilAnswered().catch(complain);
await settle();
