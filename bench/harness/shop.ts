import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSigner } from 'fast-jwt';
import { Pool } from 'undici';
import type { BuyerRequest } from './wrk.ts';

const SKU = 'hot-item';
const HOUR_MS = 3_600_000;
const TOKEN_FETCHERS = 32;
const WATCH_INTERVAL_MS = 20;
const STALL_MS = 30_000;

export interface Secrets {
  adminKey: string;
  jwtSecret: string;
}

/** Everything that the benchmark does to an engine outside the timed burst, all through its public API. */
export class Shop {
  readonly url: string;
  readonly adminKey: string;
  readonly #pid: number;
  readonly #pool: Pool;
  readonly #sign: (claims: { sub: string }) => string;

  constructor({ url, pid }: { url: string; pid: number }, secrets: Secrets) {
    this.#pid = pid;
    this.url = url;
    this.#pool = new Pool(url, { connections: TOKEN_FETCHERS });
    this.adminKey = secrets.adminKey;
    this.#sign = createSigner({ key: secrets.jwtSecret, algorithm: 'HS256', expiresIn: HOUR_MS });
  }

  /** Opens a sale of one item and returns its id. */
  async openSale(stock: number): Promise<string> {
    const saleId = `bench-${randomBytes(4).toString('hex')}`;
    await this.#call('PUT', `/admin/sales/${saleId}`, this.adminKey, {
      title: 'Benchmark',
      startsAt: new Date(Date.now() - HOUR_MS).toISOString(),
      endsAt: new Date(Date.now() + HOUR_MS).toISOString(),
      currency: 'CNY',
      items: [{ sku: SKU, title: 'Hot item', price: 9900, stock }],
    });
    return saleId;
  }

  /** One purchase for each of `count` new buyers, with a token fetched as a browser would before the opening. */
  async preparePurchases(saleId: string, count: number): Promise<BuyerRequest[]> {
    const purchases: BuyerRequest[] = [];
    let buyers = 0;
    const fetchTokens = async () => {
      while (buyers < count) {
        const jwt = this.#sign({ sub: `${saleId}-buyer-${buyers++}` });
        const { token } = await this.#call<{ token: string }>('POST', '/seckill/token', jwt, { saleId });
        purchases.push({ method: 'POST', path: '/seckill', jwt, body: { saleId, sku: SKU, token } });
      }
    };
    await Promise.all(Array.from({ length: TOKEN_FETCHERS }, fetchTokens));
    return purchases;
  }

  /** Orders committed to SQL. */
  async countOrders(saleId: string): Promise<number> {
    const sale = await this.#call<{ items: { unpaid: number }[] }>('GET', `/admin/sales/${saleId}`, this.adminKey);
    return sale.items.reduce((sum, item) => sum + item.unpaid, 0);
  }

  async waitForOrders(saleId: string, expected: number): Promise<void> {
    let seen = 0;
    let progressAtMs = Date.now();
    for (;;) {
      const count = await this.countOrders(saleId);
      if (count >= expected) return;
      if (count > seen) [seen, progressAtMs] = [count, Date.now()];
      if (Date.now() - progressAtMs > STALL_MS) throw new Error(`Orders stalled at ${count} of ${expected}`);
      await sleep(WATCH_INTERVAL_MS);
    }
  }

  /** Throws on any finding, or if reservations stay pending. */
  async audit(saleId: string): Promise<void> {
    const deadline = Date.now() + STALL_MS;
    for (;;) {
      const path = `/admin/sales/${saleId}/audit`;
      const audit = await this.#call<{ ok: boolean; pending: number }>('GET', path, this.adminKey);
      if (audit.ok && audit.pending === 0) return;
      if (!audit.ok || Date.now() > deadline) throw new Error(`The audit failed: ${JSON.stringify(audit)}`);
      await sleep(250);
    }
  }

  async residentMiB(): Promise<number> {
    const status = await readFile(`/proc/${this.#pid}/status`, 'utf8');
    return Number(/VmRSS:\s*(\d+)/.exec(status)?.[1]) / 1024;
  }

  admin<T>(method: 'GET' | 'POST' | 'PUT', path: string, body?: object): Promise<T> {
    return this.#call<T>(method, path, this.adminKey, body);
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }

  async #call<T>(method: 'GET' | 'POST' | 'PUT', path: string, bearer: string, body?: object): Promise<T> {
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
