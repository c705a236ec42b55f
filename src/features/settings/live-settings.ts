import { changesBetween } from '../../api/changes.ts';
import type { Database } from '../../platform/sql/database.ts';
import { isRefusal, type Refusal } from '../../sale/commands.ts';
import type { LoggedChange } from '../activity/schemas.ts';
import { type BlockChange, loggedChangeOf } from '../blocks/change.ts';
import { DEFAULT_SETTINGS, type SettingValues } from './schemas.ts';
import { changeSettings, readSettings, type StoredSettings } from './store.ts';

/** The settings that operators change without a restart. Reading them costs nothing. */
export class LiveSettings {
  /** The settings in force. During a quarantine `paused` is true, whatever is stored. */
  current: SettingValues = DEFAULT_SETTINGS;
  onChange: (settings: SettingValues) => void = () => {};
  readonly #database: Database;
  #version = 0;
  #storedPaused = DEFAULT_SETTINGS.paused;
  #quarantined = false;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Any other version is read, a lower one too: the database may have been restored. */
  async catchUp(version: number): Promise<void> {
    if (version !== this.#version) await this.read();
  }

  setQuarantined(quarantined: boolean): void {
    this.#quarantined = quarantined;
    this.current = { ...this.current, paused: this.#storedPaused || quarantined };
  }

  async read(): Promise<SettingValues> {
    const versionBefore = this.#version;
    return this.#adopt(await readSettings(this.#database), versionBefore);
  }

  async change(
    patch: Partial<SettingValues>,
    actor: string,
    blocks?: BlockChange,
  ): Promise<{ values: SettingValues; changes: LoggedChange[] } | Refusal> {
    const versionBefore = this.#version;
    const outcome = await changeSettings(this.#database, patch, actor, blocks);
    if (isRefusal(outcome)) return outcome;
    const values = this.#adopt(outcome, versionBefore);
    const changes = changesBetween({ ...DEFAULT_SETTINGS, ...outcome.before }, values);
    return { values, changes: [...changes, ...outcome.blocks.map(loggedChangeOf)] };
  }

  #adopt({ version, values }: StoredSettings, versionBefore: number): SettingValues {
    const next = { ...DEFAULT_SETTINGS, ...values };
    // A slow read that a change has overtaken must not undo it.
    if (this.#version !== versionBefore && version < this.#version) return next;
    this.#version = version;
    this.#storedPaused = next.paused;
    this.current = { ...next, paused: next.paused || this.#quarantined };
    this.onChange(next);
    return next;
  }
}
