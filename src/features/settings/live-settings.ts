import { isDeepStrictEqual } from 'node:util';
import { RangeSet } from '../../platform/addresses.ts';
import type { Database } from '../../platform/sql/database.ts';
import { DEFAULT_SETTINGS, type Settings } from './schemas.ts';
import { changeSettings, readSettings, type StoredSettings } from './store.ts';

/** The settings that operators change without a restart. Reading them costs nothing. */
export class LiveSettings {
  current: Settings = DEFAULT_SETTINGS;
  blockedBuyers: ReadonlySet<string> = new Set();
  blockedRanges = new RangeSet([]);
  onChange: (settings: Settings) => void = () => {};
  readonly #database: Database;
  #version = 0;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Any other version is read, a lower one too: the database may have been restored. */
  async catchUp(version: number): Promise<void> {
    if (version !== this.#version) await this.read();
  }

  read(): Promise<Settings> {
    return this.#adopt(readSettings(this.#database));
  }

  change(patch: Partial<Settings>, actor: string): Promise<Settings> {
    return this.#adopt(changeSettings(this.#database, patch, actor));
  }

  async #adopt(loading: Promise<StoredSettings>): Promise<Settings> {
    const versionBefore = this.#version;
    const { version, values } = await loading;
    const next = { ...DEFAULT_SETTINGS, ...values };
    // A slow read that a change has overtaken must not undo it.
    if (this.#version !== versionBefore && version < this.#version) return next;
    // Long lists take a while to index, and a pause must not wait for that.
    const changed = (name: keyof Settings): boolean => !isDeepStrictEqual(next[name], this.current[name]);
    if (changed('blockedBuyers')) this.blockedBuyers = new Set(next.blockedBuyers);
    if (changed('blockedRanges')) this.blockedRanges = new RangeSet(next.blockedRanges);
    this.#version = version;
    this.current = next;
    this.onChange(next);
    return next;
  }
}
