import assert from 'node:assert/strict';
import { parse } from './static/lib/markdown.js';

const inline = (one) => (typeof one === 'string' ? one : `${one.tag}${one.href ? `=${one.href}` : ''}(${inlines(one.inner)})`);
const inlines = (all) => all.map(inline).join('');
const blocks = (all) => all.map((one) => `${one.kind}${one.level ?? one.start ?? ''}[${{
  code: () => `${one.language}:${one.text}`,
  quote: () => blocks(one.blocks),
  list: () => one.items.map(blocks).join(','),
  table: () => one.rows.map((row) => row.map(inlines).join(',')).join(';'),
}[one.kind]?.() ?? inlines(one.inner ?? [])}]`).join('');

for (const [text, want] of [
  ['a **b *c* d** `e*f*` ~~g~~ \\*h\\*', 'paragraph[a strong(b em(c) d) code(e*f*) del(g) *h*]'],
  ['snake_case_name and 2 * 3 * 4', 'paragraph[snake_case_name and 2 * 3 * 4]'],
  ['## Title\none\ntwo\n\n---\n> quoted', 'heading2[Title]paragraph[one\ntwo]rule[]quote[paragraph[quoted]]'],
  ['3. a\n   - b\n\n4. c\n- d', 'list3[paragraph[a]list[paragraph[b]],paragraph[c]]list[paragraph[d]]'],
  ['````go\n```\n\tx\n````\nafter', 'code[go:```\n\tx]paragraph[after]'],
  ['```sh\nnot closed yet', 'code[sh:not closed yet]'],
  ['| a | b |\n|---|:-:|\n| 1 \\| 2 | 3 |', 'table[a,b;1 | 2,3]'],
  ['[a](https://x.example/p_(q)) at http://y.example.', 'paragraph[a=https://x.example/p_(q)(a) at a=http://y.example/(http://y.example).]'],
  ['![pic](https://x.example/i.png)', 'paragraph[a=https://x.example/i.png(pic)]'],
  ...['[a](javascript:alert(1))', '[a](data:text/html,x)', '[a](/api/v1/token)', '[a](https://good.example@x.example)', '<script>x</script>']
    .map((one) => [one, `paragraph[${one}]`]),
]) {
  assert.equal(blocks(parse(text)), want);
  assert.equal(blocks(parse(text.replaceAll('\n', '\r\n'))), want);
}

let seed = 1;
const random = (n) => (seed = (seed * 48271) % 2147483647) % n;
const pieces = ['\n', '\n', '\n\n', '\r', '\u2028', ' ', '  ', '\t', '*', '**', '_', '~~', '`', '```\n', '~~~\n', '> ', '- ', '1. ', '# ', '|', '|-|-|\n', '\\', '[', '](', ')', '![', 'javascript:', 'https://x.example/', '<b>'];
for (let round = 0; round < 5000; round++) {
  let text = '';
  const words = [];
  for (let n = random(40); n > 0; n--) text += random(3) ? pieces[random(pieces.length)] : words[words.push(`w${n}w`) - 1];
  const parsed = JSON.stringify(parse(text));
  for (const word of words) assert.ok(parsed.includes(word), `${JSON.stringify(text)} lost ${word}`);
  assert.doesNotMatch(parsed, /"href":"(?!https?:\/\/)/, JSON.stringify(text));
}

// These would overflow the stack, or never end, if the work were not bounded.
for (const piece of ['> ', '- ', '*a ', '**a ', '[', '[a](', '`a ``', '|', '- a\n  ', ' ']) {
  for (const times of [4000, 100_000]) assert.ok(parse(`${piece.repeat(times)}x`).length > 0);
}
console.log('passed');
