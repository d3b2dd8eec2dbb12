// Turns a session's events into its story on the page.
import { Answer } from '../lib/answer.js';
import { add, fill, h } from '../lib/dom.js';
import { notice, weakness } from '../lib/parts.js';
import { firstLine } from '../lib/text.js';
import { compact, cost, t, term, tokensIn } from '../lib/words.js';
import { approvalCard } from './approval.js';
import { CallCard, changesCard, tasksCard } from './calls.js';

/** @import {Child} from '../lib/dom.js' */

export class Transcript {
  story = h('div', { class: 'stack' });
  /** Has the oldest open approval, and counts the others. Only one shows, so that the next cannot slide under a click. */
  questions = h('div', { class: 'stack' });
  tasks = h('div', { hidden: true });
  /** @type {SessionInfo | undefined} */
  session;
  busy = false;
  compacting = false;

  /** @type {Answer | undefined} */
  #answer;
  /** @type {HTMLElement | undefined} */
  #thought;
  /** What a retry withdraws. @type {HTMLElement[]} */
  #provisional = [];
  /** @type {Map<string, CallCard>} */
  #running = new Map();
  /** What draws each open approval. @type {Map<string, () => HTMLElement>} */
  #open = new Map();
  /** @type {(() => HTMLElement) | undefined} */
  #shown;
  #others = h('p', { class: 'aside others', role: 'status' });
  /** Each turn's supervisor repeats its warnings. @type {Set<string>} */
  #warned = new Set();

  /** @param {string} root @param {((call: string, choice: Choice, note: string) => Promise<unknown>) | undefined} reply Is absent where one may only read. */
  constructor(root, reply) {
    this.root = root;
    this.reply = reply;
  }

  /** @param {SessionEvent} event */
  hear(event) {
    switch (event.type) {
      case 'prompt':
        this.busy = true;
        this.#provisional = [];
        return this.#add(h('p', { class: 'prompt', dir: 'auto' }, h('span', { class: 'unseen' }, `${t('from.user')}: `), event.text));
      case 'session':
        if (JSON.stringify(event.session.sandbox) !== JSON.stringify(this.session?.sandbox)) this.#add(weakness(event.session.sandbox));
        this.session = event.session;
        return;
      case 'text':
        return (this.#answer ?? this.#beginAnswer()).add(event.text ?? '');
      case 'reasoning':
        return void add(this.#thought ?? this.#beginThought(), event.text);
      case 'usage':
        if (event.agent) return;
        this.#provisional = [];
        return this.#add(undefined);
      case 'retry':
        for (const withdrawn of this.#provisional.splice(0)) withdrawn.remove();
        return this.#aside(t('chat.retry', { n: event.retry.attempt, reason: firstLine(event.retry.reason) }));
      case 'approval':
        return this.#ask(event.call, event.approval);
      case 'settled':
        return this.#close(event.call.id);
      case 'call':
        return this.#call(event.call);
      case 'progress':
        return this.#running.get(event.call.id)?.progress(event.text ?? '');
      case 'result':
        return this.#result(event.call.id, event.result);
      case 'warning':
        if (!this.#warned.has(event.text ?? '') || event.text?.startsWith('refused')) this.#add(notice('caution', h('p', { class: 'lines' }, event.text)));
        return void this.#warned.add(event.text ?? '');
      case 'note':
        return this.#add(h('div', { class: 'listing note' }, h('pre', {}, event.text?.trimEnd())));
      case 'mode':
        if (this.session) this.session.mode = event.text;
        return;
      case 'board':
        fill(this.tasks, tasksCard(event.board.tasks ?? [], !!this.tasks.querySelector('details')?.open)).hidden = !event.board.tasks?.length;
        return;
      case 'news':
        return this.#news(event.news, !!event.agent);
      case 'done':
        return this.#done(event.done);
    }
  }

  /** Whatever is added ends the text before it. @param {Child} content */
  #add(content) {
    this.#answer = this.#thought = undefined;
    add(this.story, content);
  }

  /** @param {string} text */
  #aside(text) {
    this.#add(h('p', { class: 'aside' }, text));
  }

  #beginAnswer() {
    const answer = new Answer();
    this.#add(answer.element);
    this.#provisional.push(answer.element);
    return (this.#answer = answer);
  }

  #beginThought() {
    const thought = h('p');
    const folded = h('details', { class: 'thought' }, h('summary', {}, t('chat.reasoning')), thought);
    this.#add(folded);
    this.#provisional.push(folded);
    return (this.#thought = thought);
  }

  /** @param {Call} call @param {Approval} approval */
  #ask(call, approval) {
    const { reply } = this;
    this.#open.set(call.id, () => (reply
      ? approvalCard(call, approval, this.session, (choice, note) => reply(call.id, choice, note))
      : notice('caution', t('chat.othersAnswer', { tool: call.tool }))));
    this.#showOldest();
  }

  /** @param {string} id */
  #close(id) {
    this.#open.delete(id);
    this.#showOldest();
  }

  #showOldest() {
    const [oldest] = this.#open.values();
    if (oldest !== this.#shown) fill(this.questions, oldest?.());
    this.#shown = oldest;
    if (this.#open.size > 1) this.questions.append(fill(this.#others, t('chat.moreWait', { n: this.#open.size - 1 })));
    else this.#others.remove();
  }

  /** @param {Call} call */
  #call(call) {
    this.#close(call.id);
    const card = new CallCard(call, this.session?.remote_dir ?? this.root);
    card.element.hidden = !!call.auto && call.verdict === 'allow';
    this.#running.set(call.id, card);
    const task = this.#running.get(call.agent ?? '');
    if (task) task.nest(card);
    else this.#add(card.element);
  }

  /** A call that Bulkhead added is shown only if it has something to say. @param {string} id @param {Result} result */
  #result(id, result) {
    const card = this.#running.get(id);
    this.#running.delete(id);
    card?.finish(result);
    if (card?.element.hidden) card.element.hidden = result.text.trim() === '' || (card.call.tool === 'instructions' && !result.is_error);
  }

  /** @param {News} news @param {boolean} ofSubagent */
  #news({ compacting, compacted, context, sent_back, fallback, goal }, ofSubagent) {
    if (fallback) this.#add(notice('caution', t('news.fallback', { text: fallback })));
    if (ofSubagent || context) return;
    this.compacting = !!compacting;
    if (compacted) this.#aside(t('news.compacted', { before: compact(compacted.before), after: compact(compacted.after) }));
    if (sent_back) this.#aside(t('news.sentBack', { text: sent_back }));
    if (goal?.text) this.#aside(t(goal.met ? 'news.goalMet' : 'news.goal', { text: goal.reason ? `${goal.text} (${goal.reason})` : goal.text }));
  }

  /** @param {Done} done */
  #done({ stop, reason, unverified, usage, changes }) {
    this.busy = this.compacting = false;
    this.#open.clear();
    this.#showOldest();
    for (const card of this.#running.values()) card.finish();
    this.#running.clear();
    this.#add([
      changes && (changes.total > 0 || !!changes.notes?.length) && changesCard(changes),
      unverified && notice('caution', h('strong', {}, t('chat.unverified')), h('ul', {}, unverified.map((one) => h('li', {}, one)))),
      stop !== 'done' && notice(stop === 'failed' ? 'bad' : 'caution', h('strong', {}, term('stop', stop)), reason !== stop && h('p', { class: 'lines' }, reason)),
      usage.requests > 0 && h('p', { class: 'aside closing' }, t('chat.closing', { in: compact(tokensIn(usage)), out: compact(usage.output_tokens), cost: cost(usage) })),
    ]);
  }
}
