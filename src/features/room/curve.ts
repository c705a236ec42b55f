// How a crowd is spread over the ranks, in a bounded number of points. It is exact while the crowd is small.
import { type Curve, countBelow } from '../../client/standing.ts';

type Point = Curve[number];

/** Keeps the stored text short. */
const rounded = (count: number): number => Math.round(count * 1_000) / 1_000;

export const totalOf = (curve: Curve): number => curve.at(-1)?.[1] ?? 0;

export function curveOf(ranks: readonly number[]): Curve {
  const curve: Point[] = [];
  for (const [index, rank] of Float64Array.from(ranks).sort().entries()) {
    const last = curve.at(-1)?.[0] ?? -1;
    if (last < rank) curve.push([rank, index]);
    if (last > rank) curve.pop();
    curve.push([rank + 1, index + 1]);
  }
  return curve;
}

export function addCurves(a: Curve, b: Curve): Curve {
  if (a.length === 0 || b.length === 0) return a.length === 0 ? b : a;
  const ranks = [...new Set([...a, ...b].map(([rank]) => rank))].sort((x, y) => x - y);
  return ranks.map((rank) => [rank, rounded(countBelow(a, rank) + countBelow(b, rank))]);
}

/** Leaves out the buyers below `rank`. */
export function curveFrom(curve: Curve, rank: number): Curve {
  if (rank <= (curve[0]?.[0] ?? rank)) return curve;
  const passed = countBelow(curve, rank);
  const rest = curve.filter(([at]) => at > rank).map(([at, count]): Point => [at, rounded(count - passed)]);
  return rest.length === 0 ? [] : [[rank, 0], ...rest];
}

/** The highest rank with at most `count` buyers below it. */
export function rankAfter(curve: Curve, count: number): number {
  const index = curve.findIndex(([, below]) => below > count);
  const [before, after] = [curve[index - 1], curve[index]];
  if (after === undefined) return Number.POSITIVE_INFINITY;
  if (before === undefined) return after[0];
  return before[0] + Math.floor(((after[0] - before[0]) * (count - before[1])) / (after[1] - before[1]));
}

/** Drops the points that matter least. The front stays the most exact, as it is admitted next. */
export function simplify(curve: Curve, mostPoints: number): Curve {
  let simple = curve;
  for (let tolerance = 0.01; simple.length > mostPoints; tolerance *= 1.5) simple = straighten(curve, tolerance);
  return simple;
}

/** Makes each straight piece as long as it can be, while it passes close to every point that it replaces. */
function straighten(curve: Curve, tolerance: number): Curve {
  const kept = curve.slice(0, 1);
  let [least, most] = [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  const slopeTo = (rank: number, count: number): number => {
    const from = kept.at(-1) as Point;
    return (count - from[1]) / (rank - from[0]);
  };
  for (let index = 1; index < curve.length; index++) {
    const [rank, count] = curve[index] as Point;
    const slope = slopeTo(rank, count);
    if (slope < least || slope > most) {
      kept.push(curve[index - 1] as Point);
      [least, most] = [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
    }
    const error = tolerance * Math.sqrt(count + 1);
    least = Math.max(least, slopeTo(rank, count - error));
    most = Math.min(most, slopeTo(rank, count + error));
  }
  return [...kept, ...curve.slice(-1)];
}
