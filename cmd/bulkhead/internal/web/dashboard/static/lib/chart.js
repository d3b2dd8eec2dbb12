// Stacked bars by day. A screen reader is given the same numbers as a table.
import { h, svg } from './dom.js';
import { table } from './parts.js';
import { language, t } from './words.js';

/** The least round number that is at least n, and whose half is round too. @param {number} n */
function ceiling(n) {
  const unit = 10 ** Math.floor(Math.log10(n));
  return n > 0 ? unit * ([1, 2, 3, 4, 6, 8].find((step) => step * unit >= n) ?? 10) : 1;
}

/**
 * @param {string} title
 * @param {string[]} days As 2006-01-02.
 * @param {{name: string, values: number[]}[]} series
 * @param {(n: number) => string} format
 * @param {(n: number) => string} brief For the scale.
 */
export function chart(title, days, series, format, brief = format) {
  const dates = days.map((day) => new Date(`${day}T12:00`).toLocaleDateString(language, { month: 'short', day: 'numeric' }));
  const values = days.map((_, day) => series.map((one) => one.values[day] ?? 0));
  const top = ceiling(Math.max(0, ...values.map((all) => all.reduce((sum, n) => sum + n, 0))));
  const bars = values.map((all, day) => {
    let y = 100;
    return svg('g', {},
      svg('title', {}, [dates[day], ...all.map((n, at) => `${series[at]?.name}: ${format(n)}`)].join('\n')),
      svg('rect', { class: 'column', x: day, y: 0, width: 1, height: 100 }),
      all.map((n, at) => n > 0 && svg('rect', { class: `series-${at}`, x: day + 0.16, y: (y -= (100 * n) / top), width: 0.68, height: (100 * n) / top })));
  });
  return h('figure', { class: 'card chart' },
    h('figcaption', { class: 'row' }, h('h2', { class: 'grow' }, title), series.length > 1 && series.map((one, at) => h('span', { class: `key series-${at}` }, one.name))),
    h('div', { class: 'scale', 'aria-hidden': 'true' }, [top, top / 2, 0].map((n) => h('span', {}, brief(n)))),
    svg('svg', { viewBox: `0 0 ${days.length} 100`, preserveAspectRatio: 'none', 'aria-hidden': 'true' },
      [0, 50, 100].map((y) => svg('line', { x1: 0, x2: days.length, y1: y, y2: y })), bars),
    h('div', { class: 'dates', 'aria-hidden': 'true' }, [dates[0], dates[dates.length >> 1], dates.at(-1)].map((date) => h('span', {}, date))),
    h('details', {}, h('summary', {}, t('usage.table')),
      table(title, [t('usage.day'), ...series.map((one) => one.name)], values.map((all, day) => [dates[day], ...all.map((n) => format(n))]).reverse(), 'numbers')));
}
