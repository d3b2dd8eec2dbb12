import { get } from '../lib/api.js';
import { chart } from '../lib/chart.js';
import { h } from '../lib/dom.js';
import { Slot, empty, notice, section, switcher, table } from '../lib/parts.js';
import { compact, cost, dollars, number, t, tokensIn } from '../lib/words.js';

/** @import {View} from '../routes.js' */

/** @param {View} view */
export function usage({ signal }) {
  const slot = new Slot();
  const load = (/** @type {number} */ days) => slot.load(async () => draw(await get('usage', { days, utc_offset: -new Date().getTimezoneOffset() }, signal)));
  return [h('div', {}, switcher(t('usage.period'), [7, 30, 90].map((n) => [n, t('usage.days', { n })]), 30, load)), load(30)];
}

/** @param {UsageReport} report */
function draw({ total, days, models, sessions, problem }) {
  const unread = problem && notice('caution', h('p', { class: 'lines' }, problem));
  if (models.length === 0) return [unread, empty('chart', t('usage.none'))];
  const dates = days.map((day) => day.name);
  const series = (/** @type {string} */ name, /** @type {(usage: Usage) => number} */ pick) => ({ name, values: days.map((day) => pick(day.usage)) });
  const heads = [t('cost'), t('usage.requests'), t('usage.in'), t('usage.out')];
  const figures = (/** @type {Usage} */ u) => [cost(u), number(u.requests), compact(tokensIn(u)), compact(u.output_tokens)];
  return [
    unread,
    h('dl', { class: 'figures' }, figures(total).map((figure, at) => h('div', { class: 'card' }, h('dt', {}, heads[at]), h('dd', {}, figure)))),
    total.unpriced && notice('', t('usage.unpriced')),
    chart(t('usage.costByDay'), dates, [series(t('cost'), (u) => u.cost_usd)], dollars),
    chart(t('usage.tokensByDay'), dates, [
      series(t('usage.fresh'), (u) => u.input_tokens + u.cache_write_tokens),
      series(t('usage.cached'), (u) => u.cache_read_tokens),
      series(t('usage.output'), (u) => u.output_tokens),
    ], number, compact),
    section(t('usage.byModel'), table(t('usage.byModel'), [t('model'), ...heads], models.map((one) => [one.name, ...figures(one.usage)]), 'numbers')),
    section(t('usage.bySession'), table(t('usage.bySession'), [t('session'), ...heads],
      sessions.map((one) => [h('a', { href: `#/audit/${encodeURIComponent(one.id ?? '')}` }, one.name), ...figures(one.usage)]), 'numbers')),
  ];
}
