// What a process does about a quarantine, besides what the ledger enforces.
import type { Catalog } from '../../catalog/catalog.ts';
import type { Quarantine } from '../../ledger/quarantine/quarantine.ts';
import type { Running } from '../../platform/loop.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import type { Metrics } from '../../platform/telemetry/metrics.ts';
import type { LiveSettings } from '../settings/live-settings.ts';
import { ADVICE, CAUSES } from './words.ts';

interface Needs {
  settings: LiveSettings;
  catalog: Catalog;
  log: Log;
  metrics: Metrics;
}

/** Shows every sale as paused during a quarantine, and tells the operators. */
export function announceQuarantine(quarantine: Quarantine, { settings, catalog, log, metrics }: Needs): void {
  metrics.gauge('spillway_quarantine_active', '1 while the ledger is in quarantine.', () =>
    quarantine.active ? 1 : 0,
  );
  quarantine.listen(() => {
    const { active } = quarantine;
    settings.setQuarantined(active !== undefined);
    if (active === undefined) return log.info('the quarantine has ended');
    log.error({ reason: active.reason, detail: `${CAUSES[active.reason]} ${ADVICE}` }, 'the ledger is in quarantine');
    // Edits may have been lost too, and the watcher looks only at sales that changed lately.
    catalog.warm().catch((err: unknown) => log.warn({ err }, 'the sales could not be read again'));
  });
}

/** Runs background work only while there is no quarantine. It is stopped when one begins, and started anew after it. */
export function outsideQuarantine(quarantine: Quarantine, start: () => Running): Running {
  let running = quarantine.active ? undefined : start();
  let settled = Promise.resolve();
  const stopListening = quarantine.listen(() => {
    settled = settled.then(async () => {
      await running?.stop();
      running = quarantine.active ? undefined : start();
    });
  });
  return {
    stop: async () => {
      stopListening();
      await settled;
      await running?.stop();
    },
  };
}
