import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { runCrowd } from '../src/tools/crowd/crowd.ts';
import type { Random } from '../src/tools/crowd/random.ts';
import type { Answer, Departure, Recorder, Reply, Selection } from '../src/tools/crowd/record.ts';
import type { Heard } from '../src/tools/crowd/wire.ts';
import type { Said, Witnessed } from './checker/evidence.ts';
import type { Stage } from './stage/stage.ts';
import { DEADLINE_MS, until } from './until.ts';

export const LIMIT = 4;
/** One item is gone at once and lives on returns, one runs out during the fault, and one outlasts it. */
export const ITEMS = [
  { sku: 'rare', title: 'Rare', price: 900, stock: 2, limitPerBuyer: 1 },
  { sku: 'scarce', title: 'Scarce', price: 500, stock: 9 },
  { sku: 'ample', title: 'Ample', price: 100, stock: 100 },
];
const PER_SECOND = 30;
/** A long fault meets a thinner crowd, so that there is still stock to sell after it. */
const RUSH = 60;
const PER_SECOND_LATER = 6;
const PROBE_EVERY_MS = 400;

function selectionOf(_buyer: number, random: Random): Selection {
  const pick = random();
  if (pick < 0.2) return { sku: 'rare', quantity: 1 };
  if (pick < 0.5) return { sku: 'scarce', quantity: 1 + Math.floor(random() * 3) };
  return { sku: 'ample', quantity: random() < 0.8 ? 1 : 2 };
}

/** Half of the arrivals are the same person four times over, as from several tabs, and so run into the limits. */
const personOf = (buyer: number): string => (buyer % 8 < 4 ? `regular-${buyer >> 3}` : `buyer-${buyer}`);

/** The crowd, its sockets and an operator, and the record of all that they were told. */
export class Traffic implements Witnessed {
  readonly answers: Said[] = [];
  readonly departures: Departure[] = [];
  readonly pushed: Witnessed['pushed'] = [];
  readonly probes: Heard[] = [];
  readonly #stage: Stage;
  readonly #saleId: string;
  readonly #stopping = new AbortController();
  readonly #sockets = new Map<string, WebSocket>();
  readonly #running: Promise<unknown>;

  constructor(stage: Stage, saleId: string, seed: number) {
    this.#stage = stage;
    this.#saleId = saleId;
    const wave = (name: string, buyers: number, perSecond: number): Promise<number> => {
      const person = (buyer: number): string => `${saleId}-${name}-${personOf(buyer)}`;
      return runCrowd({
        ...this.#crowdOf(person),
        catalog: stage.pages.url,
        checkout: { url: stage.admin.url, key: stage.adminKey },
        seed,
        buyers,
        perSecond,
        selectionOf,
        habits: { pay: 0.5, cancel: 0.35, wait: 0.5, repeat: 0.3 },
        pace: { pollMs: 120, thinkMs: 500, lineMs: 1_500, patienceMs: 2 * DEADLINE_MS },
        signal: this.#stopping.signal,
      });
    };
    const later = sleep((RUSH / PER_SECOND) * 1_000, true, { signal: this.#stopping.signal }).catch(() => false);
    this.#running = Promise.all([
      wave('rush', RUSH, PER_SECOND),
      later.then((due) => (due ? wave('later', Number.POSITIVE_INFINITY, PER_SECOND_LATER) : 0)),
      this.#probe(),
    ]);
  }

  since(time: number): Said[] {
    return this.answers.filter((answer) => answer.sentAt >= time);
  }

  /** When a buyer first heard `SUCCESS` for a request whose token was fetched after `time`. */
  async firstSaleAfter(time: number): Promise<number> {
    let sale: Said | undefined;
    await until('the next sale', () => {
      const recent = this.since(time);
      const ids = new Set(recent.filter((each) => each.step === 'token').map((each) => each.reply.requestId));
      sale = recent.find((each) => ids.has(each.id) && each.reply.status === 'SUCCESS');
      return sale;
    });
    return (sale as Said).sentAt + (sale as Said).tookMs;
  }

  /** Nobody else arrives. Resolves when all have left. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#running;
    for (const socket of this.#sockets.values()) socket.terminate();
  }

  /** Sends one new buyer for each selection, all at once. They keep what they get. */
  async send(name: string, selections: Selection[]): Promise<void> {
    await runCrowd({
      ...this.#crowdOf((buyer) => `${this.#saleId}-${name}-${buyer}`),
      seed: 0,
      buyers: selections.length,
      perSecond: 2_000,
      connections: 8,
      selectionOf: (buyer) => selections[buyer] as Selection,
      pace: { pollMs: 100, patienceMs: DEADLINE_MS },
    });
  }

  #crowdOf(person: (buyer: number) => string) {
    const recorder: Recorder = {
      answer: (answer: Answer) => {
        const buyerId = person(answer.buyer);
        this.answers.push({ ...answer, buyerId });
        if (answer.step === 'page' && answer.buyer % 8 === 0) this.#listen(buyerId);
      },
      departure: (departure) => void this.departures.push(departure),
    };
    const { fronts, jwtOf } = this.#stage;
    const gateways = fronts.map((front) => front.url);
    return { saleId: this.#saleId, gateways, recorder, jwtOf: (buyer: number) => jwtOf(person(buyer)) };
  }

  #listen(buyerId: string): void {
    const socket = new WebSocket(`${this.#stage.pages.url.replace('http', 'ws')}/ws/seckill/result`);
    this.#sockets.set(buyerId, socket);
    socket.on('error', () => {});
    socket.on('open', () => socket.send(JSON.stringify({ jwt: this.#stage.jwtOf(buyerId), saleId: this.#saleId })));
    socket.on('message', (data) => {
      const reply: Reply = JSON.parse(String(data));
      if (reply.requestId !== undefined) this.pushed.push({ buyerId, sentAt: Date.now(), reply });
    });
  }

  async #probe(): Promise<void> {
    while (!this.#stopping.signal.aborted) {
      this.probes.push(await this.#stage.callAdmin({ method: 'GET', path: `/admin/sales/${this.#saleId}` }));
      await sleep(PROBE_EVERY_MS);
    }
  }
}
