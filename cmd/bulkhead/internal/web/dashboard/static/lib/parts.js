// What several pages are made of.
import { exact, fill, h, line } from './dom.js';
import { icon } from './icons.js';
import { distance, moment, t, term } from './words.js';

/** @import {Child} from './dom.js' */
/** @import {IconName} from './icons.js' */
/** @typedef {'good' | 'bad' | 'caution' | 'accent' | ''} Tone */

/** @param {Tone} tone @param {Child[]} content */
export const badge = (tone, ...content) => h('span', { class: `badge ${tone}` }, content);

/** @param {string} verdict */
export const verdict = (verdict) => badge(verdict === 'allow' ? 'good' : verdict === 'ask' ? 'caution' : 'bad', term('verdict', verdict));

/** @param {Tone} tone @param {Child[]} content */
export const notice = (tone, ...content) =>
  h('div', { class: `notice ${tone}` }, icon(tone === 'good' ? 'shield' : tone === '' || tone === 'accent' ? 'info' : 'warning'), h('div', {}, content));

/** @param {unknown} error */
export function failure(error) {
  const element = notice('bad', h('p', { class: 'lines' }, error instanceof Error ? error.message : String(error)));
  element.role = 'alert';
  return element;
}

/** @param {IconName} name @param {string} text @param {string} [command] */
export const empty = (name, text, command) => h('div', { class: 'empty' }, icon(name), h('p', {}, text), command && h('code', {}, command));

/** @param {string} title @param {Child[]} content */
export const section = (title, ...content) => h('section', {}, h('h2', {}, title), content);

/** Lets the keyboard reach what may be too wide. @param {HTMLElement} content */
export const scroller = (content) => h('div', { class: 'scroller', tabindex: 0 }, content);

/** Each row's first cell names it. @param {string} caption @param {string[]} heads @param {Child[][]} rows */
export const table = (caption, heads, rows, style = '') =>
  scroller(h('table', { class: style },
    h('caption', { class: 'unseen' }, caption),
    h('thead', {}, h('tr', {}, heads.map((head) => h('th', { scope: 'col' }, head)))),
    h('tbody', {}, rows.map((row) => h('tr', {}, row.map((cell, n) => (n ? h('td', {}, cell) : h('th', { scope: 'row' }, cell))))))));

/** Labelled values, less the empty ones. @param {[string, Child][]} rows */
export const facts = (rows) => h('dl', { class: 'facts' }, rows.map(([label, value]) => value && [h('dt', {}, label), h('dd', {}, value)]));

/** @param {string[]} names */
export const effects = (names) => names.map((name) => term('effect', name)).join(' + ') || t('effect.none');

/** The matrix's own reasons are put into words. Any other is left as it is. @param {string} reason */
export function why(reason) {
  const [, profile, names] = /^profile (\w+) asks before ([\w+]+)$/.exec(reason) ?? [];
  return profile && names ? t('ask.because', { profile, effects: effects(names.split('+')) }) : reason;
}

/** @param {string[]} names */
export const chips = (names) => names.length > 0 && h('span', { class: 'chips' }, names.map((name) => h('code', {}, line(name))));

/** @param {string | number} time */
export function when(time) {
  const date = new Date(time);
  return h('time', { datetime: date.toJSON(), title: moment(date) }, distance(date));
}

/** @param {number} added @param {number} removed */
export const tally = (added, removed) =>
  added + removed > 0 && h('span', { class: 'tally' }, h('span', { class: 'added' }, `+${added}`), ' ', h('span', { class: 'removed' }, `−${removed}`));

/** A unified diff, with nothing left out but its file names. Within a hunk, "--- x" is a removed line. @param {string} text */
export function diff(text) {
  let [before, after, inHunk] = [0, 0, false];
  const rows = text.replace(/\n$/, '').split('\n').map((row) => {
    const hunk = /^@@(?: -(\d+)\S* \+(\d+))?/.exec(row);
    if (hunk) [before, after, inHunk] = [Number(hunk[1] ?? 1), Number(hunk[2] ?? 1), true];
    if (!inHunk && /^(---|\+\+\+) /.test(row)) return undefined;
    const kind = hunk || !inHunk ? 'hunk' : { '+': 'added', '-': 'removed', ' ': 'same' }[row.charAt(0)] ?? 'hunk';
    const number = kind === 'removed' ? before : after;
    if (kind === 'removed' || kind === 'same') before++;
    if (kind === 'added' || kind === 'same') after++;
    return h('div', { class: kind, 'data-line': kind === 'hunk' ? '' : number }, h('span', {}, exact(row)));
  });
  return h('div', { class: 'diff' }, rows);
}

/** Names a sandbox below full strength, with its gaps. It cannot be dismissed. @param {Isolation | undefined} sandbox */
export function weakness(sandbox, { folded = false } = {}) {
  if (!sandbox || sandbox.strength === 'full') return undefined;
  const reduced = sandbox.strength === 'reduced';
  const title = h('strong', {}, reduced ? t('sandbox.reduced', { backend: sandbox.backend }) : t('sandbox.off'));
  const details = [h('ul', {}, sandbox.gaps?.map((gap) => h('li', {}, gap))), sandbox.fix && h('p', { class: 'lines' }, sandbox.fix)];
  const element = notice(reduced ? 'caution' : 'bad', sandbox.gaps?.length || sandbox.fix ? h('details', { open: !folded }, h('summary', {}, title), details) : title);
  element.classList.add('weakness');
  return element;
}

/** Buttons of which one is pressed. @template T @param {string} label @param {[T, string][]} options @param {T} chosen @param {(value: T) => void} choose */
export function switcher(label, options, chosen, choose) {
  const buttons = options.map(([value, text], n) => h('button', {
    type: 'button', 'aria-pressed': String(value === chosen),
    click: () => {
      buttons.forEach((button, at) => (button.ariaPressed = String(at === n)));
      choose(value);
    },
  }, text));
  return h('div', { class: 'switcher', role: 'group', 'aria-label': label }, buttons);
}

/** A place for what takes a request to make. Only the latest load is shown, and a failure can be tried again. */
export class Slot {
  element = h('div', { class: 'stack' });
  #latest = 0;

  /** @param {() => Promise<Child>} make @returns {HTMLElement} */
  load(make) {
    const mine = ++this.#latest;
    this.element.ariaBusy = 'true';
    if (!this.element.firstChild) fill(this.element, h('p', { class: 'loading' }, icon('busy'), t('loading')));
    make().catch((/** @type {unknown} */ error) => [failure(error), h('p', {}, h('button', { type: 'button', click: () => this.load(make) }, t('retry')))])
      .then((content) => {
        if (mine === this.#latest) fill(this.element, content).ariaBusy = null;
      });
    return this.element;
  }
}
