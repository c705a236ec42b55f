import type { Problem } from '../api/common.ts';
import type { SaleFilter } from '../api/sale-lists.ts';
import { localProblem, SpillwayError } from './error.ts';
import { retrying, within } from './timing.ts';

/** The part of a WebSocket that the client uses. The browser's, Node 22's and the ws package's all fit. */
export type SocketClass = new (
  url: string,
) => {
  // biome-ignore lint/suspicious/noExplicitAny: each implementation has event types of its own
  addEventListener(type: 'open' | 'message' | 'close' | 'error', listener: (event: any) => void): void;
  send(data: string): void;
  close(): void;
};

export interface Connection {
  /** Where the engine is, such as `https://sale.shop.example`. It may end in a path prefix. */
  url: string;
  /** For each attempt at a call. */
  timeoutMs?: number;
  /** Further attempts at a call that is safe to repeat. */
  retries?: number;
  /** For pushed results. The global one by default, which Node 20 lacks. With `null` the client only polls. */
  WebSocket?: SocketClass | null;
}

export interface CallOptions {
  signal?: AbortSignal | undefined;
}

export interface Call extends CallOptions {
  query?: object;
  body?: object;
  headers?: Record<string, string> | undefined;
  /** Never repeated here: it is not safe to, or the caller has its own way. */
  once?: boolean;
}

/** Gives the bearer credential. `rejected` is one that the engine has just turned down. */
export type Credential = (signal: AbortSignal | undefined, rejected?: string) => string | Promise<string>;

type Method = 'GET' | 'PUT' | 'POST' | 'PATCH' | 'DELETE';
type Read<T> = (response: Response) => Promise<T>;

/** A path in which each value stays one segment, whatever it holds. */
export function path(parts: TemplateStringsArray, ...ids: string[]): string {
  for (const id of ids) {
    // A URL resolves dots even when they are escaped, and the call would go to another route.
    if (typeof id === 'string' && !/^\.{0,2}$/.test(id)) continue;
    throw new SpillwayError(localProblem(400, 'invalid_request', `${JSON.stringify(id)} is not an id.`));
  }
  return String.raw(parts, ...ids.map(encodeURIComponent));
}

/** The rows of every page, each page fetched when it is reached. */
export async function* paged<P extends { next: string | null }, R>(
  fetchPage: (cursor: string | undefined) => Promise<P>,
  rowsOf: (page: P) => R[],
): AsyncGenerator<R, void> {
  let cursor: string | undefined;
  do {
    const page = await fetchPage(cursor);
    yield* rowsOf(page);
    cursor = page.next ?? undefined;
  } while (cursor !== undefined);
}

export function pagedSales<S>(
  http: Transport,
  route: string,
  view: 'summary' | undefined,
  { state, from, to, sort, signal }: SaleFilter & CallOptions = {},
): AsyncGenerator<S, void> {
  type Page = { sales: S[]; next: string | null };
  return paged(
    (cursor) => http.json<Page>('GET', route, { signal, query: { state, from, to, sort, view, cursor } }),
    (page) => page.sales,
  );
}

/** HTTP as both clients use it. Any answer but a success is thrown as a SpillwayError. */
export class Transport {
  readonly Socket: SocketClass | null | undefined;
  readonly timeoutMs: number;
  readonly #base: string;
  readonly #retries: number;
  readonly #credential: Credential | undefined;

  constructor({ url, timeoutMs = 10_000, retries = 3, WebSocket }: Connection, credential?: Credential) {
    if (!/^https?:\/\/[^/?#@\s]+(\/[^?#\s]*)?$/i.test(url)) {
      throw new TypeError("url must be the engine's http or https address, such as http://127.0.0.1:8080.");
    }
    this.#base = url.replace(/\/+$/, '');
    this.Socket = WebSocket === undefined ? (globalThis as { WebSocket?: SocketClass }).WebSocket : WebSocket;
    this.timeoutMs = timeoutMs;
    this.#retries = retries;
    this.#credential = credential;
  }

  socketUrl(route: string): string {
    return this.#base.replace(/^http/i, 'ws') + route;
  }

  async bearer(signal: AbortSignal, rejected?: string): Promise<string | undefined> {
    return this.#credential?.(signal, rejected);
  }

  json<T>(method: Method, route: string, call: Call = {}): Promise<T> {
    return this.#call(method, route, call, async (response) => {
      if (response.status === 204) return undefined as T;
      const body = await parsed(response);
      if (body === undefined) throw this.#refused(response, body);
      return body as T;
    });
  }

  /** The timeout ends with the headers, as a long download is no fault. One that is cut short errors the stream. */
  async stream(route: string, call: Call = {}): Promise<ReadableStream<Uint8Array>> {
    const body = await this.#call('GET', route, call, async (response) => response.body as ReadableStream<Uint8Array>);
    return body.pipeThrough(new TransformStream(), { signal: call.signal });
  }

  #call<T>(method: Method, route: string, call: Call, read: Read<T>): Promise<T> {
    return retrying(call.once ? 0 : this.#retries, call.signal, async () => {
      const bearer = await this.#credential?.(call.signal);
      try {
        return await this.#send(method, route, call, bearer, read);
      } catch (error) {
        if (!(error instanceof SpillwayError && error.status === 401)) throw error;
        // A 401 is given before anything is done, so any call may be sent again.
        const renewed = await this.#credential?.(call.signal, bearer);
        if (renewed === bearer) throw error;
        return this.#send(method, route, call, renewed, read);
      }
    });
  }

  async #send<T>(method: Method, route: string, call: Call, bearer: string | undefined, read: Read<T>): Promise<T> {
    const url = new URL(this.#base + route);
    for (const [name, value] of Object.entries(call.query ?? {})) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    const headers = new Headers(call.headers);
    if (bearer !== undefined) headers.set('authorization', `Bearer ${bearer}`);
    if (call.body) headers.set('content-type', 'application/json');
    const body = JSON.stringify(call.body);
    try {
      return await within(this.timeoutMs, call.signal, async (signal) => {
        // Following a redirect would turn a POST into a GET.
        const response = await fetch(url, { method, headers, body, signal, redirect: 'manual' });
        if (!response.ok) throw this.#refused(response, await parsed(response));
        return read(response);
      });
    } catch (error) {
      if (error instanceof SpillwayError) throw error;
      call.signal?.throwIfAborted();
      const { message, cause } = error as Error & { cause?: { message?: string; code?: string } };
      const detail = `No answer from ${this.#base}: ${cause?.message || cause?.code || message}.`;
      throw new SpillwayError(localProblem(0, 'unreachable', detail), { cause: error });
    }
  }

  #refused({ status, headers }: Response, body: Partial<Problem> | undefined): SpillwayError {
    const problem =
      typeof body?.code === 'string' && typeof body.detail === 'string'
        ? ({ ...body, status } as Problem)
        : localProblem(status, 'bad_response', `${this.#base} answered ${status}, but not as Spillway does.`);
    const after = headers.get('retry-after') ?? '';
    const retryAfterMs = /^\d+$/.test(after) ? Number(after) * 1_000 : Date.parse(after) - Date.now();
    return new SpillwayError(problem, { retryAfterMs: Math.max(0, retryAfterMs || 0) });
  }
}

async function parsed(response: Response): Promise<object | undefined> {
  const text = await response.text();
  try {
    return JSON.parse(text) ?? undefined;
  } catch {
    return undefined;
  }
}
