// The only way in which text reaches the page. No string is ever parsed as HTML.
import { escapeOf, prose, unseen, unseenOrBreaking } from './text.js';

/** @typedef {Node | string | false | undefined | Child[]} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => void)>} Attributes */

/**
 * Makes an element. A function listens for the event that it is named after.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {Attributes} [attributes] @param {Child[]} children
 */
export const h = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag @param {Attributes} [attributes] @param {Child[]} children
 */
export const svg = (tag, attributes = {}, ...children) => build(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {Child[]} children */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name, value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? '' : prose(String(value)));
  }
  return add(element, children);
}

/** @template {ParentNode} P @param {P} parent @param {Child} child @returns {P} */
export function add(parent, child) {
  if (Array.isArray(child)) for (const one of child) add(parent, one);
  else if (child) parent.append(typeof child === 'string' ? prose(child) : child);
  return parent;
}

/** Replaces all that an element holds. @template {Element} E @param {E} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(add(new DocumentFragment(), children));
  return element;
}

/** Text with nothing unseen in it. Its escapes are marked, so that a typed backslash cannot pass for one. @param {string} text */
export const exact = (text) => marked(text, unseen);

/** The same on one line, for a name or a path. @param {string} text */
export const line = (text) => h('bdi', {}, marked(text, unseenOrBreaking));

/** @param {string} text @param {RegExp} pattern */
function marked(text, pattern) {
  const all = new DocumentFragment();
  let at = 0;
  for (const found of text.matchAll(pattern)) {
    add(all, [text.slice(at, found.index), h('span', { class: 'escape' }, escapeOf(found[0]))]);
    at = found.index + found[0].length;
  }
  return add(all, text.slice(at));
}

const announcer = h('div', { class: 'unseen', role: 'status' });

/** Has a screen reader say something. @param {string} text */
export function announce(text) {
  if (!announcer.isConnected) document.body.append(announcer);
  fill(announcer, text);
}
