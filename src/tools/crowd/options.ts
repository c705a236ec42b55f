import type { Random } from './random.ts';
import type { Recorder, Selection } from './record.ts';

/** Each is a share of the buyers, from 0 to 1. */
export interface Habits {
  /** Of those who get an order. Whoever neither pays nor cancels lets it expire. */
  pay: number;
  cancel: number;
  /** Of those who will pay or cancel an order of several units: they first give back all but one. */
  reduce: number;
  /** Of those who have paid for several units: the shop refunds one, and puts it back on sale. */
  refund: number;
  /** Of those who are told `sold_out`: they join the line. */
  wait: number;
  /** Of those who are told `SUCCESS`: they send the same request again, as after a reload. */
  repeat: number;
  /** Of all: they send no `Prefer: wait`, so they poll for every result. */
  poll: number;
}

export interface Pace {
  /** Between polls. Each wait is longer than the last, up to eight times this. */
  pollMs: number;
  /** The most that a buyer takes to pay or cancel. */
  thinkMs: number;
  /** How long a buyer stays in line. */
  lineMs: number;
  /** How long after arriving a buyer stops resending and polling. */
  patienceMs: number;
}

export const DEFAULT_PACE: Pace = { pollMs: 250, thinkMs: 1_000, lineMs: 10_000, patienceMs: 60_000 };

export interface CrowdOptions {
  saleId: string;
  /** Base URLs. A buyer picks one, and moves to the next when a call fails. */
  gateways: readonly string[];
  /** If given, each buyer first reads the sale's page there. */
  catalog?: string;
  /** Where payments are reported, with a key that may. Needed if anyone pays. */
  checkout?: { url: string; key: string };
  /** How many arrive, unless `signal` ends the arrivals first. */
  buyers: number;
  /** The mean arrival rate. Arrivals are random, and do not wait for earlier buyers' answers. */
  perSecond: number;
  seed: number;
  jwtOf(buyer: number): string;
  selectionOf(buyer: number, random: Random): Selection;
  /** Each buyer first waits in the sale's room, whose public answer is read at `catalog`, or else at a gateway. */
  throughRoom?: boolean;
  habits?: Partial<Habits>;
  pace?: Partial<Pace>;
  /** To each base URL. 256 unless given. */
  connections?: number;
  recorder: Recorder;
  /** Nobody else arrives, and those in line leave it. The others finish what they began. */
  signal?: AbortSignal;
}
