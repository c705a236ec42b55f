import { randomBytes } from 'node:crypto';
import { createSigner } from 'fast-jwt';
import { Agent, request } from 'undici';
import { expect, vi } from 'vitest';

export const ADMIN_KEY = 'admin-key-of-the-tests-0123456789abcdef';
export const JWT_SECRET = 'jwt-secret-of-the-tests-0123456789abcdef';
/** The SKU of `saleDefinition`'s only item, and what a buyer asks for unless told otherwise. */
export const SKU = 'lantern';

// biome-ignore lint/suspicious/noExplicitAny: tests send malformed bodies and assert on raw answers
export type Json = any;

export interface Reply {
  status: number;
  headers: Record<string, string | string[] | undefined>;
  body: Json;
}

interface CallOptions {
  bearer?: string;
  /** Sent as JSON. */
  body?: Json;
  /** Sent as it is, in place of `body`. */
  raw?: string | Buffer;
  headers?: Record<string, string>;
}

const dispatcher = new Agent({ connections: 128 });
const sign = createSigner({ key: JWT_SECRET, algorithm: 'HS256', noTimestamp: true });

export const uniqueId = (prefix: string) => `${prefix}-${randomBytes(6).toString('hex')}`;

export const secondsFromNow = (seconds: number) => new Date(Date.now() + seconds * 1000).toISOString();

export const mintJwt = (buyerId: Json, claims: Json = {}) =>
  sign({ sub: buyerId, exp: Math.floor(Date.now() / 1000) + 3600, ...claims });

/** Repeats `check` until it stops throwing, and returns its value. */
export const eventually = <T>(check: () => T | Promise<T>, timeoutMs = 60_000) =>
  vi.waitFor(check, { timeout: timeoutMs, interval: 20 });

export const item = (sku: Json, fields: Json = {}) => ({
  sku,
  title: 'Red lantern',
  price: 9900,
  stock: 10,
  ...fields,
});

/** A sale that is open now. `stock` is shorthand for the stock of its one item. */
export const saleDefinition = ({ stock = 10, ...fields }: Json = {}) => ({
  title: 'Lantern drop',
  startsAt: secondsFromNow(-60),
  endsAt: secondsFromNow(3600),
  currency: 'CNY',
  items: [item(SKU, { stock })],
  ...fields,
});

export type Sale = { id: string; definition: Json };
export type Api = ReturnType<typeof apiAt>;

/** The body of a reply that has to have the given status for the test to go on. */
export function bodyOf(reply: Reply, status = 200) {
  if (reply.status !== status) {
    throw new Error(`Expected ${status}, got ${reply.status}: ${JSON.stringify(reply.body)}`);
  }
  return reply.body;
}

/** Asserts that a reply is an RFC 9457 problem with this status, code and further members. */
export function expectProblem(reply: Reply, status: number, code: string, members: Json = {}) {
  expect(reply).toMatchObject({ status, body: { status, code, ...members } });
  expect(reply.headers['content-type']).toMatch(/^application\/problem\+json/);
}

/** Counts outcomes by their code, or by their status where they have none. */
export function tally(outcomes: Json[]) {
  const counts: Record<string, number> = {};
  for (const { code, status } of outcomes) {
    counts[code ?? status] = (counts[code ?? status] ?? 0) + 1;
  }
  return counts;
}

/** A client of one instance, over real HTTP. */
export function apiAt(baseUrl: string | (() => string)) {
  async function call(method: string, path: string, options: CallOptions = {}): Promise<Reply> {
    const body = options.raw ?? JSON.stringify(options.body);
    const response = await request((typeof baseUrl === 'string' ? baseUrl : baseUrl()) + path, {
      dispatcher,
      method,
      body,
      headers: {
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...(options.bearer !== undefined && { authorization: `Bearer ${options.bearer}` }),
        ...options.headers,
      },
    });
    const text = await response.body.text();
    const isJson = text !== '' && String(response.headers['content-type']).includes('json');
    return {
      status: response.statusCode,
      headers: response.headers,
      body: isJson ? JSON.parse(text) : text,
    };
  }

  const get = (path: string) => call('GET', path);

  const admin = (method: string, path: string, body?: Json, headers?: Record<string, string>) =>
    call(method, path, { bearer: ADMIN_KEY, body, headers });

  function buyer(id = uniqueId('buyer'), jwt = mintJwt(id)) {
    const send = (method: string, path: string, body?: Json, headers?: Record<string, string>) =>
      call(method, path, { bearer: jwt, body, headers });

    const token = async (sale: Sale) => bodyOf(await send('POST', '/seckill/token', { saleId: sale.id }));

    /** One `POST /seckill`, with a fresh token unless `fields` has one. */
    const buy = async (sale: Sale, fields: Json = {}, headers?: Record<string, string>) => {
      const body = { saleId: sale.id, sku: SKU, ...fields };
      if (!('token' in body)) body.token = (await token(sale)).token;
      return send('POST', '/seckill', body, headers);
    };

    const poll = (sale: Sale, requestId: string) =>
      send('GET', `/seckill/result/poll?saleId=${sale.id}&requestId=${requestId}`);

    /** Polls until the request has ended. */
    const result = (sale: Sale, requestId: string) =>
      eventually(async () => {
        const body = bodyOf(await poll(sale, requestId));
        if (body.status === 'PROCESSING') throw new Error(`${requestId} is still PROCESSING`);
        return body;
      });

    /** Buys and waits for the outcome: the final result, or the refusal's problem. */
    const purchase = async (sale: Sale, fields?: Json, headers?: Record<string, string>) => {
      const reply = await buy(sale, fields, headers);
      return reply.status === 202 ? result(sale, reply.body.requestId) : reply.body;
    };

    /** Buys and returns the order. Anything else fails the test. */
    const order = async (sale: Sale, fields?: Json, headers?: Record<string, string>) => {
      const outcome = await purchase(sale, fields, headers);
      if (outcome.status !== 'SUCCESS') throw new Error(`No order: ${JSON.stringify(outcome)}`);
      return outcome.order;
    };

    const orders = async (sale: Sale) => bodyOf(await send('GET', `/seckill/orders?saleId=${sale.id}`)).orders;

    return { id, jwt, send, token, buy, poll, result, purchase, order, orders };
  }

  async function createSale(fields: Json = {}): Promise<Sale> {
    const sale = { id: uniqueId('sale'), definition: saleDefinition(fields) };
    bodyOf(await admin('PUT', `/admin/sales/${sale.id}`, sale.definition), 201);
    return sale;
  }

  /** Puts the sale's definition again, with these fields changed. */
  async function updateSale(sale: Sale, fields: Json) {
    const definition = { ...sale.definition, ...fields };
    const body = bodyOf(await admin('PUT', `/admin/sales/${sale.id}`, definition));
    sale.definition = definition;
    return body;
  }

  /** The ledger's counts for one item. */
  async function stock(sale: Sale, sku = SKU) {
    const { items } = bodyOf(await admin('GET', `/admin/sales/${sale.id}`));
    return items.find((each: Json) => each.sku === sku);
  }

  /** Every order of the sale, from all pages. */
  async function orders(sale: Sale) {
    const all: Json[] = [];
    let cursor = '';
    do {
      const page = bodyOf(await admin('GET', `/admin/sales/${sale.id}/orders?limit=1000${cursor}`));
      all.push(...page.orders);
      cursor = page.next ? `&cursor=${encodeURIComponent(page.next)}` : '';
    } while (cursor);
    return all;
  }

  const audit = async (sale: Sale) => bodyOf(await admin('GET', `/admin/sales/${sale.id}/audit`));

  /** Waits until no reservation is pending. An audit with findings fails at once. */
  async function cleanAudit(sale: Sale) {
    const report = await eventually(async () => {
      const latest = await audit(sale);
      if (latest.ok) expect(latest.pending).toBe(0);
      return latest;
    });
    expect(report).toMatchObject({ ok: true, pending: 0, findings: [] });
  }

  return { call, get, admin, buyer, createSale, updateSale, stock, orders, audit, cleanAudit };
}
