// What the gateways have counted in one room. Its size is bounded, whatever the crowd.
import type { Curve } from '../../client/standing.ts';
import { addCurves, curveFrom, curveOf, simplify, totalOf } from './curve.ts';
import { FIRST_LATE_RANK } from './ranks.ts';

const SAMPLE_SIZE = 2_048;
const CURVE_POINTS = 512;
const RECENT_FINGERPRINTS = 1_024;
/** Single ranks are folded into a report's sample and curve once there are this many. */
const FOLD_AT = 4_096;
/** A report that cannot be stored for a long time stops growing here. */
const MAX_ADMITTED_IN_REPORT = 200_000;

/** The early ranks that are multiples of `stride`. A rank is a hash of the buyer, so a repeat adds nothing. */
interface Sample {
  stride: number;
  ranks: readonly number[];
}

export interface Counts {
  early: Sample;
  /** The curve leaves out those who were admitted. */
  late: { total: number; curve: Curve };
  /** Those who really came through. `recent` has fingerprints, to notice a buyer whom two gateways have counted. */
  admitted: { total: number; recent: readonly number[] };
}

export const NO_COUNTS: Counts = {
  early: { stride: 1, ranks: [] },
  late: { total: 0, curve: [] },
  admitted: { total: 0, recent: [] },
};

/** What one gateway has counted since it last stored its counts. */
export class Report {
  readonly admitted: number[] = [];
  #early = NO_COUNTS.early;
  #late: Curve = [];
  #ranks: number[] = [];

  enter(rank: number): void {
    if (rank < FIRST_LATE_RANK && rank % this.#early.stride !== 0) return;
    if (this.#ranks.push(rank) >= FOLD_AT) this.folded();
  }

  admit(fingerprint: number): void {
    if (this.admitted.length < MAX_ADMITTED_IN_REPORT) this.admitted.push(fingerprint);
  }

  /** Takes over the counts of a report that could not be stored. */
  absorb(other: Report): void {
    const { early, late } = other.folded();
    this.#add(early, late);
    for (const fingerprint of other.admitted) this.admit(fingerprint);
  }

  folded(): { early: Sample; late: Curve } {
    const ranks = this.#ranks;
    this.#ranks = [];
    const early = { stride: this.#early.stride, ranks: ranks.filter((rank) => rank < FIRST_LATE_RANK) };
    this.#add(early, curveOf(ranks.filter((rank) => rank >= FIRST_LATE_RANK)));
    return { early: this.#early, late: this.#late };
  }

  #add(early: Sample, late: Curve): void {
    this.#early = addSamples(this.#early, early);
    this.#late = simplify(addCurves(this.#late, late), CURVE_POINTS);
  }
}

function addSamples(a: Sample, b: Sample): Sample {
  const all = [...new Set([...a.ranks, ...b.ranks])];
  for (let stride = Math.max(a.stride, b.stride); ; stride *= 2) {
    const ranks = all.filter((rank) => rank % stride === 0);
    if (ranks.length <= SAMPLE_SIZE) return { stride, ranks };
  }
}

export function enteredOf({ early, late }: Pick<Counts, 'early' | 'late'>): number {
  return early.ranks.length * early.stride + late.total;
}

export function addReport(counts: Counts, report: Report, frontier: number, admitPerMinute: number): Counts {
  const added = report.folded();
  const early = addSamples(counts.early, added.early);
  const late = {
    total: counts.late.total + Math.round(totalOf(added.late)),
    curve: simplify(curveFrom(addCurves(counts.late.curve, added.late), frontier), CURVE_POINTS),
  };
  // The fingerprints must cover about a minute. Above that rate only a sample is kept, and each stands for several.
  const perMinute = Math.min(admitPerMinute, enteredOf({ early, late }));
  const stride = 2 ** Math.max(Math.ceil(Math.log2(perMinute / RECENT_FINGERPRINTS)), 0);
  const sampled = report.admitted.filter((fingerprint) => fingerprint % stride === 0);
  const recent = [...new Set([...counts.admitted.recent, ...sampled])];
  const repeats = counts.admitted.recent.length + sampled.length - recent.length;
  const total = Math.max(counts.admitted.total + report.admitted.length - repeats * stride, 0);
  return { early, late, admitted: { total, recent: recent.slice(-RECENT_FINGERPRINTS) } };
}

/** Those who have a rank of `frontier` or more. */
export function crowdOf({ early, late }: Counts, frontier: number): Curve {
  if (frontier >= FIRST_LATE_RANK) return curveFrom(late.curve, frontier);
  // A large crowd's hashes are spread more evenly than any sample of them.
  const shuffled = early.stride === 1 ? curveOf(early.ranks) : evenCrowd(early.ranks.length * early.stride);
  return addCurves(curveFrom(shuffled, frontier), curveFrom(late.curve, frontier));
}

export function evenCrowd(buyers: number): Curve {
  return [
    [0, 0],
    [FIRST_LATE_RANK, buyers],
  ];
}
