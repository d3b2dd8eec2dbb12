// The cards of tool calls, and of what a turn changed.
import { add, exact, fill, h, line } from '../lib/dom.js';
import { icon } from '../lib/icons.js';
import { badge, diff, tally } from '../lib/parts.js';
import { firstLine, relative } from '../lib/text.js';
import { duration, t, term } from '../lib/words.js';

/** @import {Child} from '../lib/dom.js' */

/** How much of a running command's output is kept, from its end. */
const longestProgress = 20_000;

/** A call's arguments by their exact names, less some. @param {Call} call @param {string[]} without @returns {[string, Json][]} */
export function argumentsOf({ args }, ...without) {
  if (args === undefined) return [];
  return typeof args === 'object' && args && !Array.isArray(args) ? Object.entries(args).filter(([name]) => !without.includes(name)) : [['…', args]];
}

/** @param {Call} call @param {string} name */
export function textOf(call, name) {
  const value = argumentsOf(call).find(([one]) => one === name)?.[1];
  return typeof value === 'string' ? value : '';
}

/** Nothing is left out. @param {[string, Json][]} args */
export const argumentList = (args) => args.length > 0 && h('dl', { class: 'facts' }, args.map(([name, value]) => [
  h('dt', {}, line(name)), h('dd', {}, h('pre', { class: 'literal' }, exact(typeof value === 'string' ? value : JSON.stringify(value))))]));

/** @param {Call} call @param {string} root */
function subject(call, root) {
  const main = call.change?.path ?? ['command', 'pattern', 'url', 'query', 'path', 'host', 'question', 'message', 'prompt', 'name', 'text', 'plan']
    .map((name) => textOf(call, name)).find(Boolean) ?? '';
  const first = firstLine(relative(main, root)).slice(0, 300);
  return main.trim().includes('\n') ? `${first} …` : first;
}

/** @param {string} text */
function sizeOf(text) {
  const lines = text.slice(Math.max(0, text.search(/^@@/m))).split('\n');
  const count = (/** @type {string} */ sign) => lines.filter((one) => one.startsWith(sign)).length;
  return tally(count('+'), count('-'));
}

export class CallCard {
  #mark = icon('busy', t('running'));
  #took = h('span', { class: 'quiet small' });
  #output = h('pre');
  #progress = '';
  #nested = h('div', { class: 'stack' });

  /** @param {Call} call @param {string} root */
  constructor(call, root) {
    this.call = call;
    const change = call.change?.diff;
    const command = call.tool === 'bash' && textOf(call, 'command');
    this.body = h('div', { tabindex: 0 },
      change ? diff(change) : command ? [h('pre', {}, exact(`$ ${command}`)), argumentList(argumentsOf(call, 'command'))] : argumentList(argumentsOf(call)),
      this.#output);
    this.element = h('details', { class: call.agent ? 'tool nested' : 'tool', open: !!change && call.verdict === 'allow' && !call.agent },
      h('summary', {}, this.#mark, h('strong', {}, line(call.tool)), h('code', { class: 'clip' }, line(subject(call, root))), change && sizeOf(change), this.#took),
      this.body);
    if (call.verdict === 'allow') return;
    this.#end('bad', icon('barred'), badge('bad', t('refused')));
    add(this.body, h('p', { class: 'lines small' }, call.reason));
  }

  /** Puts a subagent's call under its own task, since several may run at once. @param {CallCard} card */
  nest(card) {
    if (!this.#nested.parentNode) this.element.after(this.#nested);
    add(this.#nested, card.element);
  }

  /** @param {string} text */
  progress(text) {
    this.#progress = (this.#progress + text).slice(-longestProgress);
    fill(this.#output, this.#progress);
    this.element.open = true;
    this.body.scrollTop = this.body.scrollHeight;
  }

  /** Without a result, the turn ended first. @param {Result} [result] */
  finish(result) {
    if (this.call.verdict !== 'allow') return;
    if (!result) return this.#end('caution', icon('ask', t('call.unknown')), t('call.unknown'));
    fill(this.#output, (result.is_error || !this.call.change) && result.text.trimEnd());
    if (result.image_count) add(this.body, h('p', { class: 'quiet small' }, t('call.images', { n: result.image_count })));
    this.#end(result.is_error ? 'bad' : 'good', result.is_error ? icon('cross', t('failed')) : icon('check', t('stop.done')), duration(result.ms));
    this.element.open ||= !!result.is_error;
  }

  /** @param {string} tone @param {SVGSVGElement} mark @param {Child} words */
  #end(tone, mark, words) {
    this.element.classList.add(tone);
    this.#mark.replaceWith(mark);
    this.#mark = mark;
    fill(this.#took, words);
  }
}

/** @param {Changes} changes */
export function changesCard({ files, total, notes = [] }) {
  const listed = files ?? [];
  return h('details', { class: 'tool changes', open: total <= 8 || notes.length > 0 || listed.some((file) => file.runs || file.left) },
    h('summary', {}, icon('file'), h('span', { class: 'grow' }, t('changes', { n: total }))),
    h('div', { tabindex: 0 }, h('ul', { class: 'files' },
      listed.map((file) => h('li', {},
        badge(file.action === 'deleted' ? 'bad' : file.action === 'added' ? 'good' : '', term('action', file.action)),
        h('code', { class: 'grow' }, line(file.path)),
        tally(file.added ?? 0, file.removed ?? 0),
        file.detail && h('span', { class: 'quiet' }, file.detail),
        file.left && badge('caution', `${t('changes.left')}: ${file.left}`),
        file.runs && badge('caution', `${t('changes.runs')}: ${file.runs}`))),
      total > listed.length && h('li', { class: 'quiet' }, t('changes.more', { n: total - listed.length })),
      notes.map((note) => h('li', {}, badge('caution', note))))));
}

/** @param {Task[]} tasks @param {boolean} open */
export const tasksCard = (tasks, open) => tasks.length > 0 && h('details', { class: 'tool', open },
  h('summary', {}, icon('list'), h('strong', {}, t('tasks', { done: tasks.filter((task) => task.state === 'done').length, all: tasks.length })),
    h('span', { class: 'grow clip quiet' }, tasks.find((task) => task.state === 'in_progress')?.text)),
  h('div', { tabindex: 0 }, h('ul', { class: 'tasks' }, tasks.map((task) => h('li', { class: task.state },
    icon(task.state === 'done' ? 'check' : task.state === 'in_progress' ? 'terminal' : 'clock', term('task', task.state)), h('span', { class: 'grow' }, task.text))))));
