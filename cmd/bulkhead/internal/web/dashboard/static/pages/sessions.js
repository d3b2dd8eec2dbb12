import { get } from '../lib/api.js';
import { add, h, line } from '../lib/dom.js';
import { icon } from '../lib/icons.js';
import { Slot, badge, empty, failure, notice, when } from '../lib/parts.js';
import { baseName } from '../lib/text.js';
import { t, term } from '../lib/words.js';

/** @import {Child} from '../lib/dom.js' */
/** @import {View} from '../routes.js' */

const perPage = 50;

/** @param {Session} session */
export const titleOf = (session) => session.name || session.prompt?.replace(/\s+/g, ' ').trim() || t('chat');

/** What was last searched for, so that going back finds it again. */
let sought = '';

/** @param {View} view */
export function sessions({ signal }) {
  const slot = new Slot();
  const input = h('input', { type: 'search', id: 'search', 'aria-label': t('sessions.search'), placeholder: t('sessions.search'), maxlength: 160, value: sought });
  const load = () => slot.load(() => ((sought = input.value.trim()) ? hits(sought, signal) : listing('chat', signal)));
  let timer = 0;
  input.addEventListener('input', () => {
    clearTimeout(timer);
    timer = setTimeout(load, 250);
  });
  return [h('div', { class: 'search', role: 'search' }, icon('search'), input), load()];
}

/** Each session, as a link to a page about it. @param {string} page @param {AbortSignal} signal */
export const sessionList = (page, signal) => new Slot().load(() => listing(page, signal));

/** @param {string} page @param {AbortSignal} signal */
async function listing(page, signal) {
  const list = h('ul', { class: 'card entries' });
  const more = h('button', { type: 'button' }, t('more'));
  async function extend() {
    const { sessions, total, partial } = await get('sessions', { limit: perPage, offset: list.children.length }, signal);
    more.hidden = add(list, sessions.map((session) => h('li', {}, entry(page, session)))).children.length >= total;
    return partial;
  }
  more.addEventListener('click', () => extend().catch((/** @type {unknown} */ error) => list.after(failure(error))));
  const partial = await extend();
  return [partial && notice('caution', t('sessions.partial')), list.firstChild ? [list, h('p', {}, more)] : empty('chat', t('sessions.none'))];
}

/** Another server's session cannot be opened here. @param {string} page @param {Session | Hit} to @param {Child[]} content */
const link = (page, to, ...content) => (to.server ? h('div', {}, content) : h('a', { href: `#/${page}/${encodeURIComponent(to.id)}` }, content));

/** @param {string} page @param {Session} session */
const entry = (page, session) => link(page, session,
  h('span', { class: 'grow' },
    h('strong', { class: 'clip' }, titleOf(session)),
    h('span', { class: 'quiet small' }, line(baseName(session.workspace)), [session.server ?? session.creator ?? t('sessions.terminal'), session.model].map((one) => one && ` · ${one}`))),
  session.state !== 'idle' && badge(session.state === 'waiting' ? 'caution' : 'accent', term('state', session.state)),
  session.read_only && !session.server && badge('', t('sessions.readOnly')),
  when(session.updated));

/** @param {string} text @param {AbortSignal} signal */
async function hits(text, signal) {
  const found = await get('search', { q: text }, signal);
  const pattern = new RegExp(`(${text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/\s+/g, ' ')})`, 'i');
  return [
    found.partial && notice('caution', t('sessions.partial')),
    found.problem && notice('caution', h('p', { class: 'lines' }, found.problem)),
    found.hits.length === 0 ? empty('search', t('sessions.nothing')) : h('ul', { class: 'card entries' }, found.hits.map((hit) => h('li', {},
      link('chat', hit,
        h('span', { class: 'grow' },
          h('span', {}, hit.excerpt.split(pattern).map((piece, n) => (n % 2 ? h('mark', {}, piece) : piece))), h('br'),
          h('span', { class: 'quiet small' }, [term('from', hit.from), hit.name ?? hit.id, hit.server].filter(Boolean).join(' · '))),
        when(hit.time))))),
    found.more && h('p', { class: 'quiet' }, t('sessions.many', { n: found.hits.length })),
  ];
}
