import { Pool } from 'undici/index.js';
import type { Answer, Reply } from './record.ts';

/** Longer than any of the engine's own timeouts on a write. */
const REPLY_TIMEOUT_MS = 30_000;
/** As in the client. */
const PREFER = 'wait=2';
const MAX_REPLY_BYTES = 16 * 1_024 * 1_024;

export interface Call {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  bearer?: string | undefined;
  body?: object | undefined;
  /** The engine may hold the answer until it has the result. */
  mayWait?: boolean;
}

export type Heard = Pick<Answer, 'origin' | 'sentAt' | 'tookMs' | 'status' | 'retryAfterMs' | 'reply'>;

interface Route {
  pool: Pool;
  prefix: string;
  /** Calls under way that the engine may hold. */
  waiting: number;
}

/** The connections that a whole crowd shares. */
export class Wire {
  readonly #connections: number;
  readonly #pools = new Map<string, Route>();

  constructor(connectionsPerOrigin: number) {
    this.#connections = connectionsPerOrigin;
  }

  /** Sends the call once, and never rejects. `origin` may end in the path under which a proxy serves the engine. */
  async send(origin: string, { method, path, bearer, body, mayWait }: Call): Promise<Heard> {
    const route = this.#route(origin);
    const { pool, prefix } = route;
    const headers: Record<string, string> = {};
    if (bearer !== undefined) headers.authorization = `Bearer ${bearer}`;
    if (body !== undefined) headers['content-type'] = 'application/json';
    // Real buyers have a connection each. Here, those who wait must leave some for the others.
    const waits = mayWait && route.waiting + 1 <= this.#connections / 2;
    if (waits) {
      headers.prefer = PREFER;
      route.waiting++;
    }
    const sentAt = Date.now();
    const started = performance.now();
    let status = 0;
    let retryAfterMs: number | undefined;
    let reply: Reply;
    try {
      const response = await pool.request({ method, path: prefix + path, headers, body: body && JSON.stringify(body) });
      ({ status, reply } = readAnswer(response.statusCode, await response.body.text()));
      const seconds = Number(response.headers['retry-after']);
      if (seconds >= 0) retryAfterMs = seconds * 1_000;
    } catch (error) {
      reply = { code: (error as NodeJS.ErrnoException).code ?? (error as Error).name };
    }
    if (waits) route.waiting--;
    return { origin, sentAt, tookMs: performance.now() - started, status, retryAfterMs, reply };
  }

  async close(): Promise<void> {
    await Promise.all([...this.#pools.values()].map(({ pool }) => pool.destroy()));
  }

  #route(origin: string): Route {
    let route = this.#pools.get(origin);
    if (route === undefined) {
      const url = new URL(origin);
      const pool = new Pool(url.origin, {
        connections: this.#connections,
        headersTimeout: REPLY_TIMEOUT_MS,
        bodyTimeout: REPLY_TIMEOUT_MS,
        maxResponseSize: MAX_REPLY_BYTES,
      });
      route = { pool, prefix: url.pathname.replace(/\/$/, ''), waiting: 0 };
      this.#pools.set(origin, route);
    }
    return route;
  }
}

/** A proxy may answer with a page of its own. Its status is then the code, and a "success" counts as no answer. */
function readAnswer(status: number, text: string): Pick<Heard, 'status' | 'reply'> {
  try {
    const reply: Reply = { ...(status === 204 ? {} : JSON.parse(text)) };
    return { status, reply: status < 300 ? reply : { code: `HTTP ${status}`, ...reply } };
  } catch {
    return { status: status < 300 ? 0 : status, reply: { code: `HTTP ${status}, not JSON` } };
  }
}
