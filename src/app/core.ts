import { Catalog } from '../catalog/catalog.ts';
import { BlockLists } from '../features/blocks/lists.ts';
import { announceQuarantine } from '../features/quarantine/effects.ts';
import { LiveSettings } from '../features/settings/live-settings.ts';
import { GateSync } from '../gate/sync.ts';
import { Hub } from '../journal/hub.ts';
import { Watcher } from '../journal/watcher.ts';
import { Committer } from '../ledger/commit/committer.ts';
import { Quarantine } from '../ledger/quarantine/quarantine.ts';
import { Clock } from '../platform/clock.ts';
import { afterCommit } from './after-commit.ts';
import { commitReporter, type Telemetry } from './observe.ts';
import type { Stores } from './stores.ts';

/** What every process has, whatever its roles: the way to change a sale, and the ways to learn of changes. */
export interface Core {
  clock: Clock;
  settings: LiveSettings;
  blocks: BlockLists;
  hub: Hub;
  watcher: Watcher;
  catalog: Catalog;
  committer: Committer;
  quarantine: Quarantine;
  sync: GateSync | undefined;
}

export async function createCore({ database, gate, notices }: Stores, telemetry: Telemetry): Promise<Core> {
  const clock = new Clock();
  const hub = new Hub();
  const settings = new LiveSettings(database);
  settings.onChange = ({ breaker }) => {
    database.configureBreakers(breaker);
    gate?.breaker.configure(breaker);
  };
  const catalog = new Catalog(database, clock.now);
  hub.listen(({ saleId, revision }) => revision !== undefined && catalog.noteRevision({ saleId, revision }));

  const quarantine = new Quarantine(database);
  announceQuarantine(quarantine, { settings, catalog, ...telemetry });

  const retiredBefore = (): number => clock.now() - settings.current.gateRetentionSeconds * 1_000;
  const sync = gate && new GateSync(gate, database, retiredBefore, quarantine);
  const report = commitReporter(clock, telemetry);
  const committer = new Committer(database, afterCommit({ report, hub, notices, sync }), quarantine);
  committer.onBatch = (size) => telemetry.metrics.batchSize.observe('ledger', size);

  const blocks = new BlockLists(database);
  const catchUp = async (version: number): Promise<void> => {
    await settings.catchUp(version);
    await blocks.catchUp(version);
  };
  const watcher = new Watcher(database, clock, { catchUp }, hub, quarantine);
  watcher.onDeletion = () => catalog.noteDeletion();
  await watcher.tick();
  await catalog.warm();
  return { clock, settings, blocks, hub, watcher, catalog, committer, quarantine, sync };
}
