import { DEFAULT_SETTINGS, type Settings } from '../api/settings.ts';
import type { Database } from '../ledger/database.ts';
import { changeSettings, readSettings, type StoredSettings } from '../ledger/settings.ts';
import { RangeSet } from '../support/addresses.ts';

/** The settings that operators change without a restart. Reading them costs nothing. */
export class LiveSettings {
  current: Settings = DEFAULT_SETTINGS;
  blockedBuyers: ReadonlySet<string> = new Set();
  blockedRanges = new RangeSet([]);
  readonly #database: Database;
  #version = 0;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Any other version is read, a lower one too: the database may have been restored. */
  async catchUp(version: number): Promise<void> {
    if (version !== this.#version) await this.read();
  }

  async read(): Promise<Settings> {
    return this.#adopt(await readSettings(this.#database));
  }

  async change(patch: Partial<Settings>, actor: string): Promise<Settings> {
    return this.#adopt(await changeSettings(this.#database, patch, actor));
  }

  #adopt({ version, values }: StoredSettings): Settings {
    this.#version = version;
    this.current = { ...DEFAULT_SETTINGS, ...values };
    this.blockedBuyers = new Set(this.current.blockedBuyers);
    this.blockedRanges = new RangeSet(this.current.blockedRanges);
    return this.current;
  }
}
