import { svg } from './dom.js';

const ring = 'M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0';

const paths = {
  chat: 'M6 4h12a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3h-7l-5 4v-4a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3',
  list: 'M9 6h11M9 12h11M9 18h11M4 6h.5M4 12h.5M4 18h.5',
  audit: 'M6 3v3m0 4v4m0 4v3M8 8a2 2 0 1 1-4 0 2 2 0 0 1 4 0m0 8a2 2 0 1 1-4 0 2 2 0 0 1 4 0m4-8h8m-8 8h6',
  shield: 'M12 3 4.5 6v6c0 4 3 7.5 7.5 9 4.5-1.5 7.5-5 7.5-9V6zM9 12l2 2 4-4',
  chart: 'M4 20h16M7 16v-5m5 5V5m5 11V9',
  memory: 'M7 3h10a1 1 0 0 1 1 1v17l-6-4-6 4V4a1 1 0 0 1 1-1',
  skill: 'M12 3c1 5 4 8 9 9-5 1-8 4-9 9-1-5-4-8-9-9 5-1 8-4 9-9',
  plug: 'M9 3v4m6-4v4M6 7h12v4a6 6 0 0 1-12 0zm6 10v4',
  clock: `${ring}M12 7v5l3 2`,
  globe: `${ring}M3 12h18M12 3c-5 5-5 13 0 18 5-5 5-13 0-18`,
  file: 'M7 3h7l5 5v11a2 2 0 0 1-2 2H7a2 2 0 0 1-2-2V5a2 2 0 0 1 2-2m7 0v5h5',
  terminal: 'm5 7 5 5-5 5m8 0h6',
  search: 'M17 10.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0m-1.5 5L20 20',
  check: 'm5 13 4 4L19 7',
  cross: 'M6 6l12 12M18 6 6 18',
  barred: `${ring}M6 6l12 12`,
  warning: 'M12 4 2.5 20h19zm0 6v4m0 3v.1',
  ask: `${ring}M9.5 9.5a2.5 2.5 0 1 1 4 2c-1 .7-1.5 1-1.5 2m0 3v.1`,
  info: `${ring}M12 11v5m0-8v.1`,
  busy: 'M21 12a9 9 0 1 1-9-9',
  plus: 'M12 5v14M5 12h14',
  send: 'M12 19V5m-6 6 6-6 6 6',
  stop: 'M7 7h10v10H7z',
  menu: 'M4 7h16M4 12h16M4 17h16',
  leave: 'M10 4H5v16h5m5-12 4 4-4 4m4-4H9',
};

/** @typedef {keyof typeof paths} IconName */

/** A decoration. With a label it also has a meaning. @param {IconName} name @param {string} [label] */
export const icon = (name, label) =>
  svg('svg', { class: `icon icon-${name}`, viewBox: '0 0 24 24', ...(label ? { role: 'img', 'aria-label': label } : { 'aria-hidden': 'true' }) },
    svg('path', { d: paths[name] }));
