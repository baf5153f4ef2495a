// Telegram, a model, an MCP server and a Mastodon server on one loopback port, each knowing only what these tests need.

import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

export const BOT_TOKEN = '1:token-of-the-browser-tests';
export const API_KEY = 'key-of-the-browser-tests';

const TOOLS = [
  { name: 'deploy', description: 'Deploys a version of a service.' },
  { name: 'status', description: 'Says what runs where.', annotations: { readOnlyHint: true } },
].map((tool) => ({ ...tool, inputSchema: { type: 'object', properties: { service: { type: 'string' } } } }));

export class Doubles {
  url = '';
  /** The arguments of each call of the MCP server's `deploy`. */
  deployed = [];
  /** What was posted to Mastodon. A test may add replies. */
  statuses = [];
  /** Whether Mastodon refuses to delete a status. */
  refusesDeletes = false;
  #isTokenRevoked = false;
  #lines = [];
  #interceptions = [];
  #updates = [];
  #sent = [];
  #serial = 1;
  #events = new EventEmitter();
  #server = createServer(async (request, response) => {
    const body = await text(request);
    const json = body.startsWith('{') ? JSON.parse(body) : {};
    const answer = (await this.#intercepted(request, json)) ?? (await this.#answer(request, json));
    const { status = 200, type = 'application/json', raw = JSON.stringify(answer.json) } = answer;
    response.writeHead(status, { 'content-type': type })[answer.staysOpen ? 'write' : 'end'](raw);
  });

  async start() {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${this.#server.address().port}`;
    return this;
  }

  stop() {
    this.#server.close().closeAllConnections();
  }

  /** Lines up the model's next answer: its words, or `{ tool, args }` for a call. After the last it says NOTHING. */
  modelWill(line) {
    this.#lines.push(line);
  }

  /** Has `answer` take the next request that `matches`, given its address and body. If it returns nothing, the double answers. */
  intercept(matches, answer) {
    this.#interceptions.push({ matches, answer });
  }

  #intercepted({ url }, body) {
    const position = this.#interceptions.findIndex(({ matches }) => matches(url, body));
    return position < 0 ? undefined : this.#interceptions.splice(position, 1)[0].answer(body);
  }

  /** Writes to the bot from a person's direct chat, or their `group`, and returns the bot's first message that then matches. */
  async say(person, words, expected) {
    const [id, from] = [this.#serial++, { id: person.id, is_bot: false, first_name: person.name }];
    const chat = person.group ?? { id: person.id, type: 'private', first_name: person.name };
    const message = { message_id: id, date: Math.ceil(Date.now() / 1000), chat, from, text: words };
    this.#updates.push({ update_id: id, message });
    this.#events.emit('update');
    return this.heard(person, expected, id);
  }

  /** Revokes the bot's token, and ends its long poll so that it finds out. */
  revokeToken() {
    this.#isTokenRevoked = true;
    this.#events.emit('update');
  }

  /** Waits for a message from the bot to a person. */
  async heard(person, expected, after = 0) {
    const signal = AbortSignal.timeout(30_000);
    for (;;) {
      const theirs = this.#sent.filter(({ id, chat }) => id > after && chat === (person.group ?? person).id).map(({ words }) => words);
      const found = theirs.find((words) => expected.test(words));
      if (found) return found;
      if (signal.aborted) throw new Error(`${person.name} never heard ${expected}, only: ${theirs.join('\n\n')}`);
      await once(this.#events, 'sent', { signal }).catch(() => {});
    }
  }

  #answer({ url, method, headers }, body) {
    const [, service, ...rest] = url.split('?')[0].split('/');
    const refusal = { status: 401, json: { ok: false, error_code: 401, description: 'Unauthorized', error: 'bad key' } };
    if (service === 'telegram') return rest[0] === `bot${BOT_TOKEN}` && !this.#isTokenRevoked ? this.#telegram(rest[1], body) : refusal;
    if (service === 'mcp') return method === 'POST' ? this.#mcp(body) : { status: 405, raw: '' };
    if (rest[1] !== 'instance' && headers.authorization !== `Bearer ${API_KEY}`) return refusal;
    if (method === 'DELETE' && this.refusesDeletes) return { status: 403, json: { error: 'This action is not allowed' } };
    return service === 'v1' ? this.#model(rest[0], body) : { json: this.#mastodon(method, rest.slice(1), body) };
  }

  async #telegram(method, body) {
    const chat = Number(body.chat_id);
    const message = (id) => ({ message_id: id, date: Math.floor(Date.now() / 1000), chat: { id: chat, type: 'private' } });
    const unseen = () => this.#updates.filter(({ update_id }) => update_id >= (body.offset ?? 0));
    const methods = {
      getme: () => ({ id: 1, is_bot: true, first_name: 'Assent', username: 'assent_bot' }),
      getwebhookinfo: () => ({ url: '', pending_update_count: 0 }),
      getupdates: async () => {
        const signal = AbortSignal.timeout(1000 * (body.timeout ?? 0));
        if (!unseen().length) await once(this.#events, 'update', { signal }).catch(() => {});
        return unseen();
      },
      editmessagetext: () => message(body.message_id),
      sendmessage: () => {
        const id = this.#serial++;
        this.#sent.push({ id, chat, words: body.text });
        this.#events.emit('sent');
        return message(id);
      },
    };
    return { json: { ok: true, result: await (methods[method.toLowerCase()]?.() ?? true) } };
  }

  #model(path, { stream }) {
    if (path === 'models') return { json: { data: [{ id: 'scripted' }] } };
    const line = this.#lines.shift() ?? 'NOTHING';
    const call = { name: line.tool, arguments: JSON.stringify(line.args) };
    const calls = { tool_calls: [{ index: 0, id: `call_${this.#serial++}`, type: 'function', function: call }] };
    const message = { role: 'assistant', ...(line.tool ? calls : { content: line }) };
    const choice = { index: 0, [stream ? 'delta' : 'message']: message, finish_reason: line.tool ? 'tool_calls' : 'stop' };
    const json = { choices: [choice], usage: { prompt_tokens: 1200, completion_tokens: 80 } };
    return stream ? { type: 'text/event-stream', raw: `data: ${JSON.stringify(json)}\n\ndata: [DONE]\n\n` } : { json };
  }

  #mcp({ id, method, params }) {
    if (id === undefined) return { status: 202, raw: '' };
    if (method === 'tools/call' && params.name === 'deploy') this.deployed.push(params.arguments);
    const result = {
      initialize: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 'infra', version: '1' } },
      'tools/list': { tools: TOOLS },
      'tools/call': { content: [{ type: 'text', text: 'It is live.' }] },
    }[method];
    return { json: { jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32601, message: 'Method not found' } }) } };
  }

  /** Adds a status to the Mastodon server: `{ status }` with its text, and any other fields of one. */
  toot(author, fields) {
    const [id, account] = [String(this.statuses.length), { id: author, acct: author }];
    const content = `<p>${fields.status.replaceAll('&', '&amp;').replaceAll('<', '&lt;')}</p>`;
    this.statuses.push({ ...fields, id, account, content, url: `${this.url}/@${author}/${id}`, created_at: new Date() });
    return this.statuses.at(-1);
  }

  #mastodon(method, [kind, id, part], body) {
    if (kind === 'accounts') return part ? this.statuses : { id: 'acme', acct: 'acme', followers_count: 1280 };
    if (kind !== 'statuses') return {};
    if (method === 'POST') return this.toot('acme', { ...body, favourites_count: 12, reblogs_count: 3, replies_count: 1 });
    return part ? { descendants: this.statuses.filter((status) => status.in_reply_to_id === id) } : this.statuses[id];
  }
}
