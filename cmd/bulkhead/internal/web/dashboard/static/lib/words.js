// The page's language, and its ways of writing numbers and times.
import english from '../lang/en.js';
import { kept } from './kept.js';

/** @typedef {keyof typeof english} Key */

export const languages = { en: 'English', es: 'Español', zh: '简体中文', ja: '日本語', id: 'Bahasa Indonesia' };

export let language = 'en';
let messages = english;

/** Takes the language that was chosen, or else the first of the browser's that there is. */
export async function loadLanguage() {
  const wanted = [kept('language'), ...navigator.languages].map((tag) => tag.toLowerCase().replace(/-.*/, ''));
  const code = wanted.find((one) => Object.hasOwn(languages, one)) ?? 'en';
  /** @type {{default: typeof english}} */
  const loaded = await import(`../lang/${code}.js`).catch(() => ({ default: english }));
  messages = loaded.default;
  language = messages === english ? 'en' : code;
  document.documentElement.lang = language === 'zh' ? 'zh-Hans' : language;
}

/** @param {Key} key @param {Record<string, string | number>} [values] */
export const t = (key, values = {}) =>
  messages[key].replace(/\{(\w+)\}/g, (_, /** @type {string} */ name) => {
    const value = values[name] ?? '';
    return typeof value === 'number' ? number(value) : value;
  });

/** Translates one of the server's words, or leaves it if it is new. @param {string} group @param {string} name */
export function term(group, name) {
  const key = `${group}.${name}`;
  return Object.hasOwn(messages, key) ? t(/** @type {Key} */ (key)) : name;
}

/** @param {number} n */
export const number = (n) => n.toLocaleString(language);

/** @param {number} n */
export const compact = (n) => n.toLocaleString(language, { notation: 'compact', maximumFractionDigits: 1 });

/** @param {number} n */
export const dollars = (n) => n.toLocaleString(language, { style: 'currency', currency: 'USD', maximumFractionDigits: n > 0 && n < 0.1 ? 4 : 2 });

/** Never passes off an unknown price as nothing. @param {Usage} usage */
export function cost(usage) {
  if (!usage.unpriced) return dollars(usage.cost_usd);
  return usage.cost_usd > 0 ? t('cost.atLeast', { amount: dollars(usage.cost_usd) }) : t('cost.unknown');
}

/** @param {Usage} usage */
export const tokensIn = (usage) => usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens;

/** @param {number} n @param {string} unit */
const measure = (n, unit) => n.toLocaleString(language, { style: 'unit', unit, maximumFractionDigits: 1 });

/** @param {number} ms */
export const duration = (ms) => (ms < 1000 ? measure(ms, 'millisecond') : ms < 120_000 ? measure(ms / 1000, 'second') : measure(ms / 60_000, 'minute'));

/** @param {number} n */
export const bytes = (n) => (n < 1e3 ? measure(n, 'byte') : n < 1e6 ? measure(n / 1e3, 'kilobyte') : measure(n / 1e6, 'megabyte'));

/** In the browser's zone, which is named where another could be meant. @param {Date} date */
export const moment = (date, zoned = false) =>
  date.toLocaleString(language, { year: 'numeric', month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit', timeZoneName: zoned ? 'short' : undefined });

/** How long ago, or how soon. Past a week it is the date. @param {Date} date */
export function distance(date) {
  const minutes = (date.getTime() - Date.now()) / 60_000;
  const format = new Intl.RelativeTimeFormat(language, { numeric: 'auto' });
  const size = Math.abs(minutes);
  if (size < 1) return format.format(0, 'second');
  if (size < 60) return format.format(Math.trunc(minutes), 'minute');
  if (size < 48 * 60) return format.format(Math.trunc(minutes / 60), 'hour');
  return size < 7 * 1440 ? format.format(Math.round(minutes / 1440), 'day') : date.toLocaleDateString(language, { dateStyle: 'medium' });
}
