// Draws Markdown. An image is only ever a link, since fetching it could carry something away.
import { exact, h } from './dom.js';
import { parse } from './markdown.js';
import { diff, scroller } from './parts.js';
import { t } from './words.js';

/** @import {Block, Inline} from './markdown.js' */
/** @import {Child} from './dom.js' */

/** Text that may grow. Blocks that have not changed are left alone, and so is a selection in them. */
export class Answer {
  element = h('div', { class: 'markdown' });
  #text = '';
  #waiting = false;
  /** @type {string[]} */
  #drawn = [];

  /** @param {string} piece */
  add(piece) {
    this.#text += piece;
    if (this.#waiting) return;
    this.#waiting = true;
    requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    this.#waiting = false;
    const blocks = parse(this.#text);
    const now = blocks.map((one) => JSON.stringify(one));
    let same = 0;
    while (same < now.length && now[same] === this.#drawn[same]) same++;
    for (const stale of [...this.element.children].slice(same)) stale.remove();
    for (const one of blocks.slice(same)) this.element.append(block(one));
    this.#drawn = now;
  }
}

/** @param {Block} one @returns {HTMLElement} */
function block(one) {
  switch (one.kind) {
    case 'paragraph':
      return h('p', {}, one.inner.map(inline));
    case 'heading':
      return h(one.level < 3 ? 'h2' : 'h3', {}, one.inner.map(inline));
    case 'rule':
      return h('hr');
    case 'quote':
      return h('blockquote', {}, one.blocks.map(block));
    case 'list':
      return h(one.start === undefined ? 'ul' : 'ol', { start: one.start }, one.items.map((item) => h('li', {}, item.map(block))));
    case 'table':
      return scroller(h('table', {}, one.rows.map((row, n) => h('tr', {}, row.map((cell) => h(n ? 'td' : 'th', {}, cell.map(inline)))))));
    case 'code':
      return h('figure', { class: 'listing' },
        h('figcaption', {}, h('span', {}, one.language), copier(one.text)),
        one.language === 'diff' && /^@@/m.test(one.text) ? diff(one.text) : h('pre', {}, exact(one.text)));
  }
}

/** @param {Inline} one @returns {Child} */
function inline(one) {
  if (typeof one === 'string') return one;
  if (one.tag !== 'a') return h(one.tag, {}, one.inner.map(inline));
  const { host, origin } = new URL(one.href);
  const [label] = one.inner;
  const plain = label === origin || (typeof label === 'string' && label.startsWith(`${origin}/`));
  return [h('a', { href: one.href, target: '_blank', rel: 'noopener noreferrer' }, one.inner.map(inline)), !plain && h('span', { class: 'quiet' }, ` (${host})`)];
}

/** There is a clipboard only over TLS and on loopback. @param {string} text */
function copier(text) {
  const button = h('button', { class: 'plain', type: 'button' }, t('copy'));
  button.addEventListener('click', () => navigator.clipboard.writeText(text).then(() => t('copied'), () => t('failed')).then((word) => {
    button.textContent = word;
    setTimeout(() => (button.textContent = t('copy')), 2000);
  }));
  return isSecureContext && button;
}
