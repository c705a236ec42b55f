import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Connections } from './connections.ts';
import { Lane } from './lane.ts';
import { FILE_SHARES } from './open-files.ts';
import { Pace } from './pace.ts';
import { sendProblem } from './problems.ts';

declare module 'fastify' {
  interface FastifyRequest {
    /** On buyers' routes: from the end of its body until its answer is ready. */
    inFlight: boolean;
  }
}

export type LoadLimits = { readonly current: { maxInFlight: number; maxDelayMs: number; maxConnections: number } };

/** A refusal costs about half of what serving does, so the two share the time evenly. */
const REFUSALS_PER_START = 2;
/**
 * Past this many, a refusal is sent out of turn rather than kept in memory. Its connection is then closed, or clients
 * that ask again at once would keep every turn long, and no operator's connection would be accepted.
 */
const MAX_REFUSALS_WAITING = 50_000;
const SAMPLE_MS = 100;
/** The share of `maxConnections` that may be kept alive. The rest stay free, or idle ones would shut newcomers out. */
const KEPT_ALIVE = 0.9;
/** Tells the client that this attempt did nothing, so that it need not resend with `inDoubt`, which can cost a write. */
const SHED = { shed: true, detail: 'The server is overloaded, and did nothing. Send the same request again.' };

/**
 * Stands in front of the buyers' routes, and of no others. Past a bound it answers `busy` before any work is done.
 *
 * It starts only so many requests in each turn of the event loop, and the rest wait in order. A turn thus stays short
 * under a crowd, and so does all that takes several turns: a commit, a pause, a health check. Refusals take turns too,
 * or clients that ask again at once would have the process do nothing but refuse them.
 */
export class Shedder {
  readonly #settings: LoadLimits;
  readonly #connections: Connections;
  readonly #pace: Pace;
  readonly #waiting = new Lane(() => this.#pace.perTurn);
  readonly #refusals = new Lane(() => this.#pace.perTurn * REFUSALS_PER_START);
  #inFlight = 0;
  #loopDelayMs = 0;

  constructor(http: FastifyInstance, settings: LoadLimits, connections: Connections) {
    this.#settings = settings;
    this.#connections = connections;
    this.#pace = new Pace(http.server);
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
    if (this.#inFlight + this.#waiting.length >= maxInFlight) return true;
    return Math.max(this.#loopDelayMs, this.#waiting.delayMs) > maxDelayMs;
  }

  /**
   * Only our own work counts as in flight, so a client that sends or reads slowly holds no place. Nor would the
   * response's `close` do as the end: a pipelined response whose connection is lost never has one.
   */
  guard(scope: FastifyInstance): void {
    scope.decorateRequest('inFlight', false);
    scope.addHook('onRequest', (_request, reply, done) => this.#enter(reply, done));
    scope.addHook('preValidation', (request, reply, done) => {
      if (this.#inFlight >= this.#settings.current.maxInFlight) return this.#refuse(reply);
      this.#inFlight++;
      request.inFlight = true;
      done();
    });
    scope.addHook('onSend', (request, _reply, _payload, done) => {
      this.#leave(request);
      done();
    });
  }

  /** Whether a request may keep its connection just to wait. If so, it no longer counts as in flight. */
  letWait(request: FastifyRequest): boolean {
    if (this.#connectionsScarce) return false;
    this.#leave(request);
    return true;
  }

  #leave(request: FastifyRequest): void {
    if (request.inFlight) this.#inFlight--;
    request.inFlight = false;
  }

  get #connectionsScarce(): boolean {
    const { size, fileShare } = this.#connections;
    return size / this.#settings.current.maxConnections > KEPT_ALIVE || fileShare > FILE_SHARES.keepAlive;
  }

  #enter(reply: FastifyReply, start: () => void): void {
    const taken = this.#connections.size / this.#settings.current.maxConnections;
    const { fileShare } = this.#connections;
    if (this.#connectionsScarce) reply.header('connection', 'close');
    if (taken > 1 || fileShare > FILE_SHARES.buyers || this.overloaded) this.#refuse(reply);
    else this.#waiting.run(start, reply.request.socket);
  }

  #refuse(reply: FastifyReply): void {
    if (this.#refusals.length >= MAX_REFUSALS_WAITING) sendProblem(reply.header('connection', 'close'), 'busy', SHED);
    else this.#refusals.run(() => sendProblem(reply, 'busy', SHED), reply.request.socket);
  }
}
