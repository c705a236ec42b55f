import { createHistogram, type RecordableHistogram } from 'node:perf_hooks';
import type { Answer, Departure, Recorder } from '../crowd/record.ts';
import { type CrowdFigures, type Distribution, type Milestone, PERCENTILES, type Plan } from './result.ts';

const SLICES = 60;
const MIN_SLICE_MS = 100;
const MAX_SAMPLES = 120;

interface Present {
  arrivedAt: number;
  reachedAt: Partial<Record<Milestone, number>>;
  admitted: boolean;
  /** When the buyer got a pass, and last heard from the room. */
  inRoom?: { from: number; to: number };
}

const record = (histogram: RecordableHistogram, ms: number): void =>
  histogram.record(Math.max(Math.round(ms * 1_000), 1));
const count = (counts: Map<string, number>, key: string): void => void counts.set(key, (counts.get(key) ?? 0) + 1);

function distributionOf(histogram: RecordableHistogram): Distribution {
  const ms = (share: number): number => (histogram.count === 0 ? 0 : histogram.percentile(share) / 1_000);
  const percentiles = Object.fromEntries(PERCENTILES.map((share) => [share, ms(share)])) as Distribution['percentiles'];
  return { count: histogram.count, percentiles, max: ms(100) };
}

/** Adds up what a crowd is told. Its memory grows with the buyers present and the orders, not with the crowd. */
export class Tally implements Recorder {
  /** The ids of the orders that buyers were told of. */
  readonly told = new Set<string>();
  arrived = 0;
  left = 0;
  readonly #plan: Plan;
  readonly #startedAt = performance.now();
  readonly #atStart = { cpu: process.cpuUsage(), loop: performance.eventLoopUtilization() };
  readonly #present = new Map<number, Present>();
  readonly #latency = {
    token: createHistogram(),
    answer: createHistogram(),
    order: createHistogram(),
    outcome: createHistogram(),
  };
  readonly #lag = createHistogram();
  readonly #room = { wait: createHistogram(), admitted: 0, lastAt: 0 };
  readonly #sliceMs: number;
  readonly #slices: RecordableHistogram[] = [];
  readonly #outcomes = new Map<string, number>();
  readonly #setbacks = new Map<string, number>();
  readonly #progress: CrowdFigures['progress'] = [];
  #effort: Pick<CrowdFigures['generator'], 'cpuShare' | 'busyShare' | 'arrivalSeconds'> | undefined;
  #admitted = 0;
  #calls = 0;
  #errors = 0;
  #answeredAt = performance.now();
  #failedAt = 0;
  #mostPresent = 0;
  #fastestCallMs: number;

  constructor(plan: Plan, roundTripMs: number) {
    this.#fastestCallMs = roundTripMs;
    this.#plan = plan;
    this.#sliceMs = Math.max((plan.buyers * 1_000) / plan.rate / SLICES, MIN_SLICE_MS);
  }

  get seconds(): number {
    return (performance.now() - this.#startedAt) / 1_000;
  }

  /** For how long every call has failed. */
  get failingMs(): number {
    return Math.max(this.#failedAt - this.#answeredAt, 0);
  }

  arrival(buyer: number): void {
    this.#present.set(buyer, { arrivedAt: performance.now(), reachedAt: {}, admitted: false });
    this.#mostPresent = Math.max(this.#mostPresent, this.#present.size);
    if (++this.arrived === this.#plan.buyers) this.#effort = this.#effortSoFar();
  }

  answer({ buyer, step, status, reply, tookMs }: Answer): void {
    const present = this.#present.get(buyer) as Present;
    const now = performance.now();
    this.#calls++;
    if (status === 0 || status === 429 || status >= 500) {
      count(this.#setbacks, String(reply.code ?? status));
      if (status === 429) return;
      this.#errors++;
      this.#failedAt = now;
      return;
    }
    this.#answeredAt = now;
    this.#fastestCallMs = Math.min(this.#fastestCallMs, tookMs);
    if (step === 'enter' || step === 'room') present.inRoom = { from: present.inRoom?.from ?? now, to: now };
    if (step === 'enter' && reply.admitted) {
      this.#room.admitted++;
      this.#room.lastAt = now;
    }
    if (step === 'token' && status === 200) present.reachedAt.token ??= now;
    if (step === 'buy') {
      present.reachedAt.answer ??= now;
      present.admitted ||= status < 300;
    }
    if (reply.order) {
      present.reachedAt.order ??= now;
      this.told.add(reply.order.id);
    }
  }

  departure({ buyer, outcome, code, lateMs }: Departure): void {
    const { arrivedAt, reachedAt, admitted, inRoom } = this.#present.get(buyer) as Present;
    // Measured from when the buyer was due. Otherwise a stall would hide the buyers who should have arrived during it.
    const dueAt = arrivedAt - lateMs;
    reachedAt.outcome = performance.now();
    // The operator chose that wait, so it says nothing of the deployment's speed.
    const roomMs = inRoom ? inRoom.to - inRoom.from : 0;
    if (inRoom) record(this.#room.wait, roomMs);
    for (const [milestone, at] of Object.entries(reachedAt)) {
      record(this.#latency[milestone as Milestone], at - dueAt - roomMs);
    }
    const slice = Math.max(Math.floor((dueAt - this.#startedAt) / this.#sliceMs), 0);
    this.#slices[slice] ??= createHistogram({ figures: 2 });
    record(this.#slices[slice], reachedAt.outcome - dueAt - roomMs);
    record(this.#lag, lateMs);
    count(this.#outcomes, String(code ?? outcome));
    if (admitted) this.#admitted++;
    this.#present.delete(buyer);
    this.left++;
  }

  sample(): void {
    this.#progress.push({ second: this.seconds, arrived: this.arrived, left: this.left });
  }

  figures(): CrowdFigures {
    const { token, answer, order, outcome } = this.#latency;
    const stride = Math.ceil(this.#progress.length / MAX_SAMPLES);
    return {
      seconds: this.seconds,
      funnel: {
        arrived: this.arrived,
        token: token.count,
        answered: answer.count,
        admitted: this.#admitted,
        ordered: order.count,
      },
      outcomes: Object.fromEntries(this.#outcomes),
      calls: this.#calls,
      setbacks: Object.fromEntries(this.#setbacks),
      errors: this.#errors,
      room: this.#plan.admitPerMinute === undefined ? undefined : this.#roomFigures(),
      latency: {
        token: distributionOf(token),
        answer: distributionOf(answer),
        order: distributionOf(order),
        outcome: distributionOf(outcome),
      },
      overTime: this.#slices.flatMap((histogram, slice) => {
        const { percentiles } = distributionOf(histogram);
        return { second: ((slice + 0.5) * this.#sliceMs) / 1_000, p50: percentiles[50], p99: percentiles[99] };
      }),
      progress: this.#progress.filter((_, at, all) => at % stride === 0 || at === all.length - 1),
      generator: {
        lag: distributionOf(this.#lag),
        ...(this.#effort ?? this.#effortSoFar()),
        mostPresent: this.#mostPresent,
        fastestCallMs: this.#fastestCallMs,
      },
    };
  }

  #roomFigures(): CrowdFigures['room'] {
    const { wait, admitted, lastAt } = this.#room;
    const perMinute = (60_000 * admitted) / Math.max(lastAt - this.#startedAt, 1);
    return { admitted, perMinute, wait: distributionOf(wait) };
  }

  #effortSoFar(): Pick<CrowdFigures['generator'], 'cpuShare' | 'busyShare' | 'arrivalSeconds'> {
    const { user, system } = process.cpuUsage(this.#atStart.cpu);
    const { utilization } = performance.eventLoopUtilization(this.#atStart.loop);
    return { cpuShare: (user + system) / 1e6 / this.seconds, busyShare: utilization, arrivalSeconds: this.seconds };
  }
}
