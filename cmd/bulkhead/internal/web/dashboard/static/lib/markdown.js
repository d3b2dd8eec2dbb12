// Parses the Markdown that models write into plain data. HTML stays text, and a line end in a paragraph is kept.

/** @typedef {string | {tag: 'code' | 'strong' | 'em' | 'del', inner: Inline[]} | {tag: 'a', href: string, inner: Inline[]}} Inline */
/**
 * @typedef {{kind: 'paragraph', inner: Inline[]} | {kind: 'heading', level: number, inner: Inline[]} | {kind: 'rule'}
 *   | {kind: 'code', language: string, text: string} | {kind: 'quote', blocks: Block[]}
 *   | {kind: 'list', start: number | undefined, items: Block[][]} | {kind: 'table', rows: Inline[][][]}} Block
 */

// Past these, text is shown as it was written, which bounds the work.
const deepest = 8;
const longestParagraph = 20_000;
const widestTable = 40;

const fence = /^( {0,8})(`{3,}|~{3,}) *([^`\s][^`]*)?$/s;
const heading = /^ {0,3}(#{1,6}) +(\S.*)$/s;
const rule = /^ {0,3}([-*_])(?: {0,3}\1){2,200} *$/;
const quote = /^ {0,3}> ?/;
const item = /^( {0,3})(?:[-*+]|(\d{1,9})[.)]) {1,4}(?=\S)/;

/** @param {string} text */
export const parse = (text) => blocks(text.split(/\r?\n/), 0);

/** @param {string[]} lines @param {number} depth @returns {Block[]} */
function blocks(lines, depth) {
  if (depth > deepest) return [{ kind: 'paragraph', inner: [lines.join('\n')] }];
  /** @type {Block[]} */
  const all = [];
  let at = 0;
  const line = (ahead = 0) => lines[at + ahead] ?? '';
  const takeWhile = (/** @type {() => boolean} */ fits) => {
    const from = at;
    while (at < lines.length && fits()) at++;
    return lines.slice(from, at);
  };
  const atTable = () => line().includes('|') && /^[ |:-]+$/.test(line(1)) && line(1).includes('-')
    && cells(line()).length === cells(line(1)).length && cells(line()).length <= widestTable;
  const inParagraph = () => line().trim() !== '' && ![fence, heading, rule, quote, item].some((start) => start.test(line())) && !atTable();

  while (at < lines.length) {
    let found;
    if (line().trim() === '') {
      at++;
    } else if ((found = fence.exec(line()))) {
      const [, indent = '', mark = '', language = ''] = found;
      at++;
      const inside = takeWhile(() => !(line().trim().startsWith(mark) && /^(`+|~+)$/.test(line().trim())));
      at++;
      all.push({ kind: 'code', language: language.trim(), text: inside.map((one) => outdent(one, indent.length)).join('\n') });
    } else if ((found = heading.exec(line()))) {
      at++;
      all.push({ kind: 'heading', level: found[1]?.length ?? 1, inner: inlines(found[2] ?? '') });
    } else if (rule.test(line())) {
      at++;
      all.push({ kind: 'rule' });
    } else if (quote.test(line())) {
      all.push({ kind: 'quote', blocks: blocks(takeWhile(() => quote.test(line())).map((one) => one.replace(quote, '')), depth + 1) });
    } else if ((found = item.exec(line()))) {
      const [marker, indent = '', number] = found;
      const first = line().slice(marker.length);
      at++;
      const rest = takeWhile(() => line().trim() === '' || line().search(/\S/) >= indent.length + 2 || line().startsWith('\t'));
      const inner = blocks([first, ...rest.map((one) => outdent(one, marker.length))], depth + 1);
      const last = all.at(-1);
      if (last?.kind === 'list' && (last.start === undefined) === (number === undefined)) last.items.push(inner);
      else all.push({ kind: 'list', start: number === undefined ? undefined : Number(number), items: [inner] });
    } else if (atTable()) {
      const head = line();
      at += 2;
      all.push({ kind: 'table', rows: [head, ...takeWhile(() => line().includes('|'))].map((row) => cells(row).map((cell) => inlines(cell))) });
    } else {
      all.push({ kind: 'paragraph', inner: inlines(takeWhile(inParagraph).join('\n')) });
    }
  }
  return all;
}

/** @param {string} line @param {number} most */
const outdent = (line, most) => line.replace(/^ +|^\t/, (blank) => (most > 0 ? blank.slice(most) : blank));

/** @param {string} row */
const cells = (row) => row.trim().replace(/^\||(?<!\\)\|$/g, '').split(/(?<!\\)\|/).map((cell) => cell.trim().replaceAll('\\|', '|'));

const span = new RegExp([
  /\\(?<escaped>[!-/:-@[-`{-~])/,
  /(?<!`)(?<ticks>`{1,4})(?!`)(?<code>.{1,500}?)(?<!`)\k<ticks>(?!`)/,
  /!?\[(?<label>[^[\]]{0,300})\]\((?<target>(?:[^\s()]|\([^\s()]{0,100}\)){1,1000})\)/,
  /(?<bare>https?:\/\/[\w.~:/?#@!$&+,;=%-]{0,1000}[\w/#=])/,
  /\*\*(?=\S)(?<strong>.{1,500}?)(?<=\S)\*\*(?!\*)/,
  /~~(?=\S)(?<del>.{1,500}?)(?<=\S)~~/,
  /(?<![\w*])(?<mark>[*_])(?![\s*_])(?<em>.{1,500}?)(?<![\s*_])\k<mark>(?![\w*])/,
].map((one) => one.source).join('|'), 'gs');

/** @param {string} text @returns {Inline[]} */
function inlines(text, depth = 0) {
  if (depth > 3 || text.length > longestParagraph) return [text];
  /** @type {Inline[]} */
  const all = [];
  let at = 0;
  for (const found of text.matchAll(span)) {
    const { escaped, code, label, target, bare, strong, del, em } = found.groups ?? {};
    const href = webAddress(target ?? bare ?? '');
    const inner = strong ?? del ?? em;
    all.push(text.slice(at, found.index));
    at = found.index + found[0].length;
    if (code) all.push({ tag: 'code', inner: [code] });
    else if (href) all.push({ tag: 'a', href, inner: [(label || target || bare || '').replace(/^`(.*)`$/, '$1')] });
    else if (inner) all.push({ tag: strong ? 'strong' : del ? 'del' : 'em', inner: inlines(inner, depth + 1) });
    else all.push(escaped ?? found[0]);
  }
  return [...all, text.slice(at)].filter(Boolean);
}

/** Empty unless it is on the web, with no user name to hide its host behind. @param {string} text */
function webAddress(text) {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url && ['http:', 'https:'].includes(url.protocol) && !url.username && !url.password ? url.href : '';
}
