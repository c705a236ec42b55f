// Draws the ratios and their targets: npx tsx bench/plot.ts results.json [docs/images/performance.svg]
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { Command } from 'commander';
import { load } from './harness/saved.ts';

/** Each panel has a scale of its own. Its bars are named by scenario and contender. */
const PANELS: Record<string, Record<string, string>> = {
  'Committed orders a second, against the tutorial design': {
    'orders/spillway': 'Spillway on Node',
    'orders on bun/spillway': 'Spillway on Bun',
    'orders/embedded': 'Spillway on Node, with SQLite',
    'drain/spillway': 'Spillway, draining a backlog',
    'orders/nginx': 'nginx + Lua + Redis',
    'orders/sql': 'SQL alone, SKIP LOCKED',
  },
  'Answers a second on Bun, against nginx with Lua': {
    'front on bun/admit': 'Admissions',
    'front on bun/sold-out': 'Sold out',
  },
  'Other work, against single orders in one sale': {
    'payments/payments': 'Payments',
    'baskets/redis-baskets': 'Baskets of three lines',
    'breadth/sales': 'Orders over 200 sales',
  },
};

const [WIDTH, LABELS, BARS, ROW] = [800, 220, 350, 28];
// Tones with enough contrast on white and on near-black, since a page's theme need not be the system's.
const [INK, MET, MISSED, PEER] = ['#757d87', '#2f81f7', '#cc6d1a', '#8c959f'];

interface Bar {
  label: string;
  ratio: number;
  target?: number;
}

function drawBar({ label, ratio, target }: Bar, y: number, scale: number): string {
  const x = (value: number): string => (value * scale).toFixed(1);
  const isMet = ratio >= (target ?? 0);
  const verdict = target ? ` (target ${target}×${isMet ? '' : ', missed'})` : '';
  return [
    `<g transform="translate(${LABELS} ${y})">`,
    `<text x="-10" y="14" text-anchor="end">${label}</text>`,
    `<rect width="${x(ratio)}" height="18" rx="2" fill="${target ? (isMet ? MET : MISSED) : PEER}"/>`,
    target ? `<rect x="${x(target)}" y="-4" width="2" height="26"/>` : '',
    `<text x="${BARS + 12}" y="14"><tspan font-weight="bold">${ratio.toFixed(2)}×</tspan>${verdict}</text>`,
    '</g>',
  ].join('');
}

function draw(file: string): string {
  const saved = load(file);
  const parts: string[] = [];
  let y = 0;
  for (const [title, labels] of Object.entries(PANELS)) {
    const bars = Object.entries(labels).flatMap(([path, label]): Bar[] => {
      const [scenario = '', id] = path.split('/');
      const row = saved[scenario]?.rows.find((each) => each.id === id);
      if (row?.ratio !== undefined) return [{ label, ratio: row.ratio, target: row.target }];
      console.error(`Left out, as ${file} has no ratio for it: ${path}`);
      return [];
    });
    if (bars.length === 0) continue;
    const scale = BARS / Math.max(1, ...bars.flatMap(({ ratio, target = 0 }) => [ratio, target]));
    parts.push(`<text x="8" y="${y + 22}" font-size="15" font-weight="bold">${title}</text>`);
    parts.push(...bars.map((bar, index) => drawBar(bar, y + 38 + index * ROW, scale)));
    y += 44 + bars.length * ROW;
  }
  if (parts.length === 0) throw new Error(`${file} has no ratios to draw. Write it with: npm run bench -- --json FILE`);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" viewBox="0 0 ${WIDTH} ${y}" role="img" font-family="system-ui, sans-serif" font-size="13" fill="${INK}">`,
    '<title>Measured ratios as bars, with a mark at each target</title>',
    ...parts,
    '</svg>\n',
  ].join('\n');
}

new Command('npx tsx bench/plot.ts')
  .argument('<results>', 'a file written by npm run bench -- --json')
  .argument('[image]', 'where to write', 'docs/images/performance.svg')
  .action((results: string, image: string) => {
    const svg = draw(results);
    mkdirSync(dirname(image), { recursive: true });
    writeFileSync(image, svg);
  })
  .parse();
