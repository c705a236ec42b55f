// A seeded crowd, in simulated time, against the real counts, steps and standings.
import { expect, it } from 'vitest';
import { countBelow, pollPauseMs, standingOf } from '../../../src/client/standing.ts';
import { addReport, NO_COUNTS, Report } from '../../../src/features/room/counts.ts';
import { addCurves, curveOf, simplify } from '../../../src/features/room/curve.ts';
import { figuresOf, frontierAt, NO_PROGRESS, step } from '../../../src/features/room/progress.ts';
import { FIRST_LATE_RANK, rankOf } from '../../../src/features/room/ranks.ts';
import { seeded } from '../../../src/tools/crowd/random.ts';

const START = 1_000_000;
const TICK_MS = 100;
const GATEWAYS = 3;
const never = (_second: number) => false;
const between = (from: number, to: number) => (second: number) => second >= from && second < to;

/** Gives the seconds after the start at which buyers came through. */
function simulate({
  seed = 1,
  buyers = 3_000,
  seconds = 60,
  pace = (_second: number) => 600,
  arrival = (random: number) => -2 * random - 0.001,
  walksAway = (_second: number) => 0,
  entries = 1,
  lostEntries = 0,
  schedulerDown = never,
  gatewaysDown = never,
  paused = never,
}) {
  const random = seeded(seed, 'room');
  const due = new Map();
  const at = (time, action) => {
    const tick = Math.ceil(time / TICK_MS) * TICK_MS;
    due.set(tick, due.get(tick) ?? []);
    due.get(tick).push(action);
  };
  const reports = Array.from({ length: GATEWAYS }, () => new Report());
  const came: number[] = [];
  let [counts, progress, cached] = [NO_COUNTS, NO_PROGRESS, { frontier: 0, crowd: [], placesPerMinute: 1 }];

  for (let buyer = 0; buyer < buyers; buyer++) {
    const second = arrival(random());
    const { rank, fingerprint } = rankOf(`seed ${seed}`, `buyer ${buyer}`, Math.floor(second * 1_000));
    // A gateway counts a buyer once, so repeats show as one count at each gateway.
    const gateways = Array.from({ length: entries }, (_, repeat) => (buyer + repeat) % GATEWAYS);
    if (random() >= lostEntries) at(START + second * 1_000, () => gateways.map((each) => reports[each].enter(rank)));
    const look = (now) => {
      const { admitted, waitSeconds } = standingOf(cached, rank);
      if (!admitted || gatewaysDown((now - START) / 1_000)) {
        return at(now + pollPauseMs(waitSeconds, Math.abs(Math.sin(now + buyer))), look);
      }
      came.push((now - START) / 1_000);
      for (const each of gateways) reports[each].admit(fingerprint);
    };
    if (random() >= walksAway(second)) at(START + Math.max(second, 0) * 1_000 + 4_000 * random(), look);
  }

  let frontier = 0;
  for (let now = START - 3_000; now < START + seconds * 1_000; now += TICK_MS) {
    const second = (now - START) / 1_000;
    const admitPerMinute = pace(second);
    for (const action of due.get(now) ?? []) action(now);
    const gateway = (now / TICK_MS) % 5;
    if (gateway < GATEWAYS) {
      counts = addReport(counts, reports[gateway], progress.board.frontier, admitPerMinute);
      reports[gateway] = new Report();
    }
    if (gateway === 4 && !schedulerDown(second)) {
      progress = step(progress, counts, { now, startsAt: START, admitPerMinute, paused: paused(second) });
    }
    const { board } = progress;
    const next = frontierAt(board, now);
    if (next < frontier || (next > frontier && paused(second) && paused(second - 0.5)))
      throw new Error(`moved at ${second}`);
    frontier = next;
    if (now % 1_000 === 0) cached = { frontier, crowd: board.crowd, placesPerMinute: admitPerMinute / board.turnout };
    if (now < START) cached.placesPerMinute = Number.POSITIVE_INFINITY;
  }
  const count = (from, to) => came.filter(between(from, to)).length;
  return { count, figures: figuresOf(progress, counts, START + seconds * 1_000) };
}

const late = { arrival: (random) => 5 * random };
const half = { walksAway: () => 0.5 };

it.each([
  ['everyone comes', {}],
  ['half have walked away', half],
  ['half of a late wave have walked away', { ...late, ...half }],
  ['three in four have walked away', { walksAway: () => 0.75, buyers: 4_000 }],
  ['early entries are repeated at every gateway', { entries: 3 }],
  ['late entries are repeated at every gateway', { ...late, entries: 3 }],
  ['half of the counts were lost with a gateway', { lostEntries: 0.5 }],
  ['the scheduler is away for ten seconds', { ...half, schedulerDown: between(20, 30) }],
  ['a stretch that walked away is followed by one that stayed', { ...late, walksAway: (at) => (at < 1 ? 0.6 : 0) }],
  ['the crowd is small and slow', { ...half, buyers: 300, pace: () => 60 }],
])('keeps within 15%% of the pace over a minute when %s', (_name, scene) => {
  for (const seed of [1, 2]) {
    const share = simulate({ seed, ...scene }).count(0, 60) / (scene.pace?.() ?? 600);
    expect(Math.abs(share - 1), `seed ${seed} reached ${share} of the pace`).toBeLessThan(0.15);
  }
});

it('follows a change of pace, up and down', () => {
  const { count } = simulate({ ...half, seconds: 200, pace: (second) => (between(30, 100)(second) ? 600 : 120) });
  expect(Math.abs(count(40, 100) / 600 - 1)).toBeLessThan(0.15);
  expect(Math.abs(count(130, 190) / 120 - 1)).toBeLessThan(0.15);
});

it('stands still in a pause, and does not make up for it', () => {
  const { count } = simulate({ buyers: 1_000, paused: between(10, 40) });
  expect(count(22, 40)).toBe(0);
  expect(count(40, 60)).toBeLessThan(1.15 * 200);
  expect(count(40, 60)).toBeGreaterThan(100);
});

it('does not open wide while no buyer can reach a gateway, or for a wave after a quiet time', () => {
  expect(simulate({ gatewaysDown: between(20, 40) }).count(0, 60)).toBeLessThan(1.6 * 600);
  const wave = simulate({ arrival: (random) => 40 + random / 10 });
  expect(wave.count(40, 60)).toBeLessThan(1.15 * 200);
  expect(wave.count(40, 60)).toBeGreaterThan(100);
});

it('admits a buyer whose entry was never counted, and counts a buyer at several gateways once', () => {
  expect(simulate({ ...late, buyers: 3, lostEntries: 1, seconds: 20 }).count(0, 20)).toBe(3);
  const { figures } = simulate({ buyers: 100, entries: 3, seconds: 30 });
  expect(figures).toEqual({ entered: 100, waiting: 0, admitted: 100, admittedLastMinute: 100 });
});

it('describes a large crowd in a few points', () => {
  const random = seeded(1, 'curve');
  const ranks = Array.from({ length: 10_000 }, () => FIRST_LATE_RANK + Math.floor(1e7 * random() ** 3));
  const halves = [ranks.slice(0, 5_000), ranks.slice(5_000)].map((part) => simplify(curveOf(part), 512));
  const curve = simplify(addCurves(halves[0], halves[1]), 128);
  expect(curve.length).toBeLessThanOrEqual(128);
  const sorted = ranks.toSorted((a, b) => a - b);
  for (const ahead of [1_000, 5_000, 9_999]) expect(countBelow(curve, sorted[ahead]) / ahead).toBeCloseTo(1, 1);
});

it('ranks 10,000 early arrivals whatever their time, and however often they enter', () => {
  const ranks = Array.from({ length: 10_000 }, (_, index) => rankOf('seed', `buyer ${index}`, index - 10_000).rank);
  const order = ranks.map((rank, arrival) => ({ rank, arrival })).sort((a, b) => a.rank - b.rank);
  const squares = order.reduce((sum, { arrival }, place) => sum + (place - arrival) ** 2, 0);
  // Spearman's coefficient. By chance alone its standard deviation is 0.01.
  expect(Math.abs(1 - (6 * squares) / (10_000 * (10_000 ** 2 - 1)))).toBeLessThan(0.03);
  const repeats = Array.from({ length: 100 }, (_, entry) => rankOf('seed', 'buyer 7', -1 - 97 * entry).rank);
  expect(new Set(repeats)).toEqual(new Set([ranks[7]]));
  expect(rankOf('seed', 'late', 0).rank).toBeGreaterThan(order.at(-1).rank);
  expect(rankOf('seed', 'later', 1).rank).toBeGreaterThan(rankOf('seed', 'late', 0).rank);
});
