import type { FastifyInstance, FastifyReply } from 'fastify';
import type { LiveSettings } from '../engine/settings.ts';
import { sendProblem } from './problems.ts';

/** Buyers' requests started in one turn of the event loop. */
const PER_TURN = 256;
const SAMPLE_MS = 100;

/**
 * Stands in front of the buyers' routes, and of no others. Past a bound it answers `busy` before any work is done.
 *
 * Below the bounds it starts only so many requests in each turn of the event loop, and the rest wait in order. A turn
 * thus stays short under any crowd, and so does all that takes several turns: a commit, a pause, a health check.
 */
export class Shedder {
  readonly #settings: LiveSettings;
  readonly #connections: { readonly size: number };
  readonly #waiting: { since: number; start(): void }[] = [];
  #inFlight = 0;
  #startedThisTurn = 0;
  #loopDelayMs = 0;

  constructor(http: FastifyInstance, settings: LiveSettings, connections: { readonly size: number }) {
    this.#settings = settings;
    this.#connections = connections;
    let [sampledAt, previous] = [performance.now(), 0];
    const sampling = setInterval(() => {
      const delay = performance.now() - sampledAt - SAMPLE_MS;
      // The lesser of two, as one stall is over by the time that it is seen.
      this.#loopDelayMs = Math.min(delay, previous);
      [sampledAt, previous] = [performance.now(), delay];
    }, SAMPLE_MS).unref();
    http.addHook('onClose', async () => clearInterval(sampling));
  }

  get overloaded(): boolean {
    const { maxInFlight, maxDelayMs } = this.#settings.current;
    if (this.#inFlight >= maxInFlight || this.#loopDelayMs > maxDelayMs) return true;
    const first = this.#waiting[0];
    return first !== undefined && performance.now() - first.since > maxDelayMs;
  }

  guard(scope: FastifyInstance): void {
    scope.addHook('onRequest', (_request, reply, done) => this.#enter(reply, done));
  }

  #enter(reply: FastifyReply, start: () => void): void {
    const crowded = this.#connections.size > this.#settings.current.maxConnections;
    if (crowded || this.overloaded) {
      sendProblem(crowded ? reply.header('connection', 'close') : reply, 'busy');
      return;
    }
    this.#inFlight++;
    reply.raw.on('close', this.#leave);
    if (this.#startedThisTurn >= PER_TURN) {
      this.#waiting.push({ since: performance.now(), start });
      return;
    }
    if (this.#startedThisTurn++ === 0) setImmediate(this.#nextTurn);
    start();
  }

  readonly #leave = (): void => {
    this.#inFlight--;
  };

  readonly #nextTurn = (): void => {
    const starting = this.#waiting.splice(0, PER_TURN);
    this.#startedThisTurn = starting.length;
    if (starting.length > 0) setImmediate(this.#nextTurn);
    for (const { start } of starting) start();
  };
}
