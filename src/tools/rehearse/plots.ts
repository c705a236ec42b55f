// Inline SVG. The page's style sheet gives the colours.
import { whole } from './format.ts';

const [WIDTH, HEIGHT] = [460, 250];
const AREA = { left: 62, right: WIDTH - 22, top: 12, bottom: HEIGHT - 44 };

export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export interface Axis {
  /** The first and the last are its ends. */
  ticks: readonly number[];
  scale(value: number): number;
  label(value: number): string;
}

export interface Series {
  name: string;
  points: readonly (readonly [x: number, y: number])[];
}

export function linearAxis(values: readonly number[], label: Axis['label']): Axis {
  const most = Math.max(...values, 0) || 1;
  const power = 10 ** Math.floor(Math.log10(most / 5));
  const step = power * ([1, 2, 5].find((factor) => factor * power * 5 >= most) ?? 10);
  const ticks = Array.from({ length: Math.ceil(most / step) + 1 }, (_, at) => Number((at * step).toPrecision(6)));
  return { ticks, scale: (value) => value, label };
}

export function logAxis(values: readonly number[], label: Axis['label']): Axis {
  const low = Math.floor(Math.log10(values.length > 0 ? Math.min(...values) : 1));
  const high = Math.max(Math.ceil(Math.log10(Math.max(...values, 10 ** low))), low + 1);
  const factors = high - low > 2 ? [1] : [1, 2, 5];
  const ticks = Array.from({ length: high - low }, (_, at) => factors.map((factor) => factor * 10 ** (low + at)));
  return { ticks: [...ticks.flat(), 10 ** high], scale: Math.log10, label };
}

function placer({ ticks, scale }: Axis, from: number, to: number): (value: number) => string {
  const [low, high] = [scale(ticks[0] as number), scale(ticks.at(-1) as number)];
  return (value) => (from + ((scale(value) - low) / (high - low)) * (to - from)).toFixed(1);
}

function figure(title: string, body: string, legend = ''): string {
  const name = escapeHtml(title);
  return `<figure><figcaption>${name}</figcaption>
<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${name}">${body}</svg>${legend}</figure>`;
}

export function linePlot(title: string, across: string, x: Axis, y: Axis, series: readonly Series[]): string {
  const { left, right, top, bottom } = AREA;
  const [toX, toY] = [placer(x, left, right), placer(y, bottom, top)];
  const parts = [
    ...y.ticks.map(
      (tick) => `<path class="grid" d="M${left} ${toY(tick)}H${right}"/>
<text x="${left - 8}" y="${toY(tick)}" dy="4" text-anchor="end">${y.label(tick)}</text>`,
    ),
    ...x.ticks.map((tick) => `<text x="${toX(tick)}" y="${bottom + 18}" text-anchor="middle">${x.label(tick)}</text>`),
    `<text x="${(left + right) / 2}" y="${HEIGHT - 6}" text-anchor="middle">${escapeHtml(across)}</text>`,
    ...series.map(({ points }, at) => {
      const path = points.map(([px, py]) => `${toX(px)} ${toY(py)}`).join('L');
      // The stroke of no length shows a lone point as a dot.
      return path && `<path class="line s${at}" d="M${path}h0"/>`;
    }),
  ];
  const keys = series.map(({ name }, at) => `<span><i class="s${at}"></i>${escapeHtml(name)}</span>`);
  return figure(title, parts.join('\n'), `<p class="legend">${keys.join(' ')}</p>`);
}

export function barPlot(title: string, bars: readonly (readonly [name: string, value: number])[]): string {
  const most = Math.max(...bars.map(([, value]) => value), 1);
  const rows = bars.map(([name, value], at) => {
    const y = 18 + (at * HEIGHT) / bars.length;
    const length = value === 0 ? 0 : Math.max((WIDTH * value) / most, 2);
    return `<text class="strong" y="${y}">${escapeHtml(name)}</text>
<text class="strong" x="${WIDTH}" y="${y}" text-anchor="end">${whole(value)}</text>
<rect class="track" y="${y + 7}" width="${WIDTH}" height="18"/>
<rect class="s0" y="${y + 7}" width="${length.toFixed(1)}" height="18"/>`;
  });
  return figure(title, rows.join('\n'));
}
