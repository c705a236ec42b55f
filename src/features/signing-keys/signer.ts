import { createHmac, createSecretKey, type KeyObject, timingSafeEqual } from 'node:crypto';
import { BusyError } from '../../platform/errors.ts';
import { Refreshing } from '../../platform/refreshing.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Purpose } from './schemas.ts';
import { createFirstKeys, SPREAD_MS, selectKeys } from './store.ts';

const LIFETIME = { freshMs: 1_000, staleMs: 500 };

interface Key {
  id: string;
  secret: KeyObject;
  signsFrom: number;
}

/** Signs texts for one purpose, as `key id.text.signature`. Its keys are read again only while it is in use. */
export class Signer {
  readonly #keys: Refreshing<Key[]>;
  readonly #now: () => number;
  #readAt = 0;

  /** It holds its keys from the start, so it works while the database is away. */
  static async open(database: Database, purpose: Purpose, now: () => number): Promise<Signer> {
    const signer = new Signer(database, purpose, now);
    if ((await signer.#keys.get()).length === 0) {
      await createFirstKeys(database);
      return Signer.open(database, purpose, now);
    }
    return signer;
  }

  private constructor(database: Database, purpose: Purpose, now: () => number) {
    this.#now = now;
    this.#keys = new Refreshing(LIFETIME, async () => {
      const rows = (await database.read(selectKeys)).filter((row) => row.purpose === purpose);
      this.#readAt = now();
      return rows.map((row) => ({ id: row.id, secret: createSecretKey(row.secret, 'hex'), signsFrom: row.signs_from }));
    });
  }

  async sign(text: string): Promise<string> {
    const keys = await this.#keys.get();
    const now = this.#now();
    const key = keys.find((each) => each.signsFrom <= now) ?? keys.at(-1);
    if (key === undefined) throw new Error('the ledger has no signing key');
    return signed(key, text);
  }

  /** The text, if one of the keys signed it. */
  async verify(given: string): Promise<string | undefined> {
    const [start, end] = [given.indexOf('.'), given.lastIndexOf('.')];
    const id = given.slice(0, start);
    const key = (await this.#keys.get()).find((each) => each.id === id);
    if (key === undefined) {
      // It may be a new key. Calling the signature false would make its holder throw it away.
      if (this.#now() - this.#readAt > SPREAD_MS) throw new BusyError('the signing keys cannot be read');
      return undefined;
    }
    const text = given.slice(start + 1, end);
    const [actual, expected] = [Buffer.from(given), Buffer.from(signed(key, text))];
    return actual.length === expected.length && timingSafeEqual(actual, expected) ? text : undefined;
  }
}

function signed({ id, secret }: Key, text: string): string {
  return `${id}.${text}.${createHmac('sha256', secret).update(text).digest('base64url')}`;
}
