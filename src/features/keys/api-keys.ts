import { hash, randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { InvalidInput } from '../../api/common.ts';
import { formatTime, parseTime } from '../../api/strings.ts';
import { Batcher } from '../../platform/batcher.ts';
import type { Database } from '../../platform/sql/database.ts';
import { isRefusal, type Refusal } from '../../sale/commands.ts';
import type { ApiKey, KeyInput, KeyScope, NewApiKey } from './schemas.ts';
import { deleteKey, insertKey, readKeys } from './store.ts';
import type { KeyRow } from './tables.ts';

/** The prefix lets a secret scanner recognise a key that has leaked. */
const PREFIX = 'spw_';
const FORM = new RegExp(`^${PREFIX}[0-9a-f]{64}$`);
/** How long a key that was revoked through another instance may still work here. */
const TRUSTED_MS = 750;
/** However many wrong keys arrive, the table is read no more often than this. */
export const READ_GAP_MS = 50;
const MAX_WAITING = 10_000;

/** A key is 256 random bits, so neither a salt nor a slow hash would make it harder to guess. */
const digestOf = (key: string): string => hash('sha256', key);

function keyView(row: KeyRow, now: number): ApiKey {
  return {
    name: row.name,
    scope: row.scope as KeyScope,
    expiresAt: row.expires_at === null ? undefined : formatTime(row.expires_at),
    sales: row.sales === null ? undefined : JSON.parse(row.sales),
    expired: row.expires_at !== null && row.expires_at <= now,
    createdAt: formatTime(row.created_at),
    createdBy: row.created_by,
  };
}

interface Known {
  key: ApiKey;
  /** Until when, by `performance.now()`, it is accepted without another read. */
  trustedUntil: number;
}

/** The named API keys, checked against a copy of their table that is read again when it is in doubt. */
export class ApiKeys {
  readonly #database: Database;
  readonly #lookups: Batcher<string, ApiKey | undefined>;
  #byDigest = new Map<string, Known>();
  /** When the reading of the copy began. */
  #readAt = Number.NEGATIVE_INFINITY;
  #nextReadAt = 0;
  #revokedAt = Number.NEGATIVE_INFINITY;

  constructor(database: Database) {
    this.#database = database;
    this.#lookups = new Batcher({
      maxBatch: MAX_WAITING,
      maxRunning: 1,
      maxWaiting: MAX_WAITING,
      run: (_key, digests) => this.#lookUp(digests),
    });
  }

  /** An unknown key may have been made a moment ago, so it is refused only by a read that began after it arrived. */
  async find(key: string): Promise<ApiKey | undefined> {
    if (!FORM.test(key)) return undefined;
    const digest = digestOf(key);
    const known = this.#byDigest.get(digest);
    if (known && this.#readAt > this.#revokedAt && performance.now() < known.trustedUntil) return known.key;
    // If wrong keys have filled the queue, a key that was valid a moment ago is still accepted.
    return this.#lookups.submit('', digest, known !== undefined);
  }

  async list(): Promise<ApiKey[]> {
    return (await readKeys(this.#database)).map((row) => keyView(row, row.now));
  }

  async create({ name, scope, expiresAt, sales }: KeyInput, actor: string): Promise<NewApiKey | Refusal> {
    if (sales && scope === 'metrics') throw new InvalidInput('sales', 'cannot limit metrics, which cover all sales');
    const key = PREFIX + randomBytes(32).toString('hex');
    const row = await insertKey(this.#database, {
      name,
      scope,
      digest: digestOf(key),
      created_by: actor,
      expires_at: expiresAt === undefined ? null : parseTime(expiresAt),
      sales: sales === undefined ? null : JSON.stringify([...new Set(sales)]),
    });
    if (row === 'expired') throw new InvalidInput('expiresAt', 'must be in the future');
    return isRefusal(row) ? row : { ...keyView(row, row.created_at), key };
  }

  /** Whether there was such a key. */
  async revoke(name: string): Promise<boolean> {
    const existed = await deleteKey(this.#database, name);
    this.#revokedAt = performance.now();
    return existed;
  }

  async #lookUp(digests: string[]): Promise<(ApiKey | undefined)[]> {
    const waitMs = this.#nextReadAt - performance.now();
    if (waitMs > 0) await sleep(waitMs);
    const startedAt = performance.now();
    this.#nextReadAt = startedAt + READ_GAP_MS;
    const rows = await readKeys(this.#database);
    this.#byDigest = new Map(
      rows.map((row) => {
        const key = keyView(row, row.now);
        const lifeMs = row.expires_at === null || key.expired ? TRUSTED_MS : row.expires_at - row.now;
        return [row.digest, { key, trustedUntil: startedAt + Math.min(TRUSTED_MS, lifeMs) }];
      }),
    );
    this.#readAt = startedAt;
    return digests.map((digest) => this.#byDigest.get(digest)?.key);
  }
}
