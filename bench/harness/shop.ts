import { createHmac, randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { Pool } from 'undici';
import type { Tokens } from '../../src/checkout/tokens.ts';
import type { Programs } from './cpu.ts';
import type { BuyerRequest } from './wrk.ts';

export const SKU = 'hot-item';
const HOUR_MS = 3_600_000;
const TOKEN_FETCHERS = 32;
const WATCH_INTERVAL_MS = 20;
const STALL_MS = 30_000;
const TOKENS_COMPARED = 3;
const JWT_HEADER = Buffer.from('{"alg":"HS256","typ":"JWT"}').toString('base64url');

type Method = 'GET' | 'POST' | 'PUT' | 'PATCH';

export interface Secrets {
  adminKey: string;
  jwtSecret: string;
}

export interface Purchase extends BuyerRequest {
  jwt: string;
  body: { saleId: string; sku: string; token: string };
}

interface BasketTerms {
  linesPerOrder?: number;
  limitPerBuyer?: number;
  pools?: { id: string; stock: number }[];
}

export interface Mint extends Partial<Pick<Tokens, 'open'>> {
  issue(saleId: string, buyerId: string, now: number): { token: string };
}

export interface Extras {
  /** Mints tokens with the engine's key. Without it they are fetched, which takes as long as buying. */
  tokens?: Mint;
  /** Whose CPU time a run reports. */
  programs?: Programs;
  /** Where purchases go, if another server takes them. */
  frontUrl?: string;
}

/** Everything that the benchmark does to an engine outside the timed burst. */
export class Shop {
  readonly url: string;
  readonly adminKey: string;
  readonly programs: Programs;
  readonly #pid: number;
  readonly #pool: Pool;
  readonly #jwtSecret: string;
  readonly #tokens: Mint | undefined;
  /** Whether the engine is still to be asked for a few tokens, to show that the minted ones are like them. */
  #mustCompare: boolean;
  #buyers = 0;

  constructor({ url, pid }: { url: string; pid: number }, secrets: Secrets, extras: Extras = {}) {
    this.#pid = pid;
    this.url = extras.frontUrl ?? url;
    this.#pool = new Pool(url, { connections: TOKEN_FETCHERS });
    this.adminKey = secrets.adminKey;
    this.#jwtSecret = secrets.jwtSecret;
    this.#tokens = extras.tokens;
    this.#mustCompare = extras.tokens?.open !== undefined;
    this.programs = extras.programs ?? { engine: [pid] };
  }

  /** Opens a sale with `stock` units of each item, and returns its id. Every item takes from every pool. */
  async openSale(stock: number, skus = [SKU], terms: BasketTerms = {}): Promise<string> {
    const pools = terms.pools?.map(({ id }) => id);
    const saleId = `bench-${randomBytes(4).toString('hex')}`;
    await this.#call('PUT', `/admin/sales/${saleId}`, this.adminKey, {
      title: 'Benchmark',
      startsAt: new Date(Date.now() - HOUR_MS).toISOString(),
      endsAt: new Date(Date.now() + HOUR_MS).toISOString(),
      currency: 'CNY',
      items: skus.map((sku) => ({ sku, title: 'Hot item', price: 9900, stock, pools })),
      ...terms,
    });
    return saleId;
  }

  /** One purchase for each of `count` new buyers, who hold a token as a browser would before the opening. */
  async preparePurchases(saleId: string, count: number, skus = [SKU]): Promise<Purchase[]> {
    const purchases: Purchase[] = [];
    let started = 0;
    const prepare = async () => {
      while (started < count) {
        const sku = skus[started++ % skus.length] as string;
        const { buyerId, jwt } = this.newBuyer(saleId);
        const token = this.#tokens?.issue(saleId, buyerId, Date.now()).token ?? (await this.#fetchToken(saleId, jwt));
        purchases.push({ method: 'POST', path: '/seckill', jwt, body: { saleId, sku, token } });
      }
    };
    await Promise.all(Array.from({ length: TOKEN_FETCHERS }, prepare));
    if (this.#mustCompare) await this.#compareTokens(saleId);
    return purchases;
  }

  /** The JWT is put together by hand, as a run may need a million. */
  newBuyer(saleId: string): { buyerId: string; jwt: string } {
    const buyerId = `${saleId}-buyer-${this.#buyers++}`;
    const now = Math.floor(Date.now() / 1000);
    const claims = Buffer.from(`{"sub":"${buyerId}","iat":${now},"exp":${now + HOUR_MS / 1000}}`);
    const signed = `${JWT_HEADER}.${claims.toString('base64url')}`;
    return { buyerId, jwt: `${signed}.${createHmac('sha256', this.#jwtSecret).update(signed).digest('base64url')}` };
  }

  /** Orders committed to SQL. */
  async countOrders(saleId: string): Promise<number> {
    const sale = await this.#call<{ items: { unpaid: number }[] }>('GET', `/admin/sales/${saleId}`, this.adminKey);
    return sale.items.reduce((sum, item) => sum + item.unpaid, 0);
  }

  waitForOrders(saleId: string, expected: number): Promise<number> {
    return waitForCount('Orders', () => this.countOrders(saleId), expected);
  }

  /** Throws on any finding, or if reservations stay pending. */
  async audit(saleId: string): Promise<void> {
    const deadline = Date.now() + STALL_MS;
    for (;;) {
      const path = `/admin/sales/${saleId}/audit`;
      const audit = await this.#call<{ ok: boolean; pending: number }>('GET', path, this.adminKey);
      if (audit.ok && audit.pending === 0) return;
      if (!audit.ok || Date.now() > deadline) throw new Error(`The audit failed: ${JSON.stringify(audit)}`);
      await sleep(50);
    }
  }

  async residentMiB(when: 'now' | 'peak' = 'now'): Promise<number> {
    const status = await readFile(`/proc/${this.#pid}/status`, 'utf8');
    return Number((when === 'now' ? /VmRSS:\s*(\d+)/ : /VmHWM:\s*(\d+)/).exec(status)?.[1]) / 1024;
  }

  admin<T>(method: Method, path: string, body?: object): Promise<T> {
    return this.#call<T>(method, path, this.adminKey, body);
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }

  async #fetchToken(saleId: string, jwt: string): Promise<string> {
    return (await this.#call<{ token: string }>('POST', '/seckill/token', jwt, { saleId })).token;
  }

  async #compareTokens(saleId: string): Promise<void> {
    this.#mustCompare = false;
    for (let compared = 0; compared < TOKENS_COMPARED; compared++) {
      const { buyerId, jwt } = this.newBuyer(saleId);
      if (!this.#tokens?.open?.(await this.#fetchToken(saleId, jwt), saleId, buyerId)) {
        throw new Error("The engine's tokens and the benchmark's do not agree");
      }
    }
  }

  async #call<T>(method: Method, path: string, bearer: string, body?: object): Promise<T> {
    const answer = await this.#pool.request({
      method,
      path,
      headers: { authorization: `Bearer ${bearer}`, ...(body && { 'content-type': 'application/json' }) },
      body: body && JSON.stringify(body),
    });
    const text = await answer.body.text();
    if (answer.statusCode >= 300) throw new Error(`${method} ${path} answered ${answer.statusCode}: ${text}`);
    return JSON.parse(text);
  }
}

/** Resolves with the first count that reaches `expected`, and throws if it stops rising. */
export async function waitForCount(
  what: string,
  read: () => Promise<number> | number,
  expected: number,
): Promise<number> {
  let seen = 0;
  let progressAtMs = Date.now();
  for (;;) {
    const count = await read();
    if (count >= expected) return count;
    if (count > seen) [seen, progressAtMs] = [count, Date.now()];
    if (Date.now() - progressAtMs > STALL_MS) throw new Error(`${what} stalled at ${count} of ${expected}`);
    await sleep(WATCH_INTERVAL_MS);
  }
}
