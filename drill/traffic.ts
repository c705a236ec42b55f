import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { runCrowd } from '../src/tools/crowd/crowd.ts';
import type { Answer, Departure, Recorder, Reply, Selection } from '../src/tools/crowd/record.ts';
import type { Heard } from '../src/tools/crowd/wire.ts';
import type { Said, Witnessed } from './checker/evidence.ts';
import { selectionOf } from './sale.ts';
import type { Stage } from './stage/stage.ts';
import { DEADLINE_MS, until } from './until.ts';

const PER_SECOND = 30;
/** A long fault meets a thinner crowd, so that there is still stock to sell after it. */
const RUSH = 60;
const PER_SECOND_LATER = 6;
const PROBE_EVERY_MS = 400;

interface Account {
  buyerId: string;
  phone: string;
}

/** Half of the arrivals are one person four times over, in two tabs of each of two accounts, and so meet the limits. */
function accountOf(prefix: string, buyer: number): Account {
  if (buyer % 8 >= 4) return { buyerId: `${prefix}-buyer-${buyer}`, phone: `${prefix}-phone-${buyer}` };
  return { buyerId: `${prefix}-regular-${buyer >> 3}-${buyer % 2}`, phone: `${prefix}-shared-phone-${buyer >> 3}` };
}

/** The crowd, its sockets and an operator, and the record of all that they were told. */
export class Traffic implements Witnessed {
  readonly answers: Said[] = [];
  readonly departures: Departure[] = [];
  readonly pushed: Witnessed['pushed'] = [];
  readonly probes: Heard[] = [];
  readonly phones: Witnessed['phones'] = {};
  readonly #stage: Stage;
  readonly #saleId: string;
  readonly #stopping = new AbortController();
  readonly #sockets = new Map<string, WebSocket>();
  readonly #running: Promise<unknown>;

  /** `inParts` is the share of buyers who reduce an order, and of those who get a part of one refunded. */
  constructor(stage: Stage, saleId: string, seed: number, inParts: number) {
    this.#stage = stage;
    this.#saleId = saleId;
    const wave = (name: string, buyers: number, perSecond: number): Promise<number> => {
      return runCrowd({
        ...this.#crowdOf((buyer) => accountOf(`${saleId}-${name}`, buyer)),
        catalog: stage.pages.url,
        checkout: { url: stage.admin.url, key: stage.adminKey },
        seed,
        buyers,
        perSecond,
        selectionOf,
        habits: { pay: 0.5, cancel: 0.35, reduce: inParts, refund: inParts, wait: 0.5, repeat: 0.3, poll: 0.5 },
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
    const prefix = `${this.#saleId}-${name}`;
    await runCrowd({
      ...this.#crowdOf((buyer) => ({ buyerId: `${prefix}-${buyer}`, phone: `${prefix}-phone-${buyer}` })),
      seed: 0,
      buyers: selections.length,
      perSecond: 2_000,
      connections: 8,
      selectionOf: (buyer) => selections[buyer] as Selection,
      pace: { pollMs: 100, patienceMs: DEADLINE_MS },
    });
  }

  #crowdOf(account: (buyer: number) => Account) {
    const recorder: Recorder = {
      answer: (answer: Answer) => {
        const { buyerId } = account(answer.buyer);
        this.answers.push({ ...answer, buyerId });
        if (answer.step === 'page' && answer.buyer % 8 === 0) this.#listen(buyerId);
      },
      departure: (departure) => void this.departures.push(departure),
    };
    const jwtOf = (buyer: number): string => {
      const { buyerId, phone } = account(buyer);
      this.phones[buyerId] = phone;
      return this.#stage.jwtOf(buyerId, { phone });
    };
    return { saleId: this.#saleId, gateways: this.#stage.fronts.map((front) => front.url), recorder, jwtOf };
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
