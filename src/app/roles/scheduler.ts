import { startTrimmingActivity } from '../../features/activity/trim.ts';
import { createAuditor } from '../../features/audit/auditor.ts';
import { startSpotChecks } from '../../features/audit/spot-checks.ts';
import { startErasures } from '../../features/buyers/job.ts';
import { startFinishingCancels } from '../../features/cancellation/job.ts';
import { DrawSigner } from '../../features/draw/signer.ts';
import { startExpiry } from '../../features/expiry/job.ts';
import { startLines } from '../../features/line/job.ts';
import { outsideQuarantine } from '../../features/quarantine/effects.ts';
import { startRetention } from '../../features/retention/job.ts';
import { startRooms } from '../../features/room/job.ts';
import { startTopics, TOPICS } from '../../features/topics/job.ts';
import { startWebhooks } from '../../features/webhooks/job.ts';
import { startCompensation } from '../../gate/compensate.ts';
import type { RunnerNeeds } from '../../journal/subscriptions/runner.ts';
import { forEachSale } from '../../platform/each-sale.ts';
import { type Running, together } from '../../platform/loop.ts';
import type { Core } from '../core.ts';
import type { Telemetry } from '../observe.ts';
import type { Stores } from '../stores.ts';

/** The work that time and the journals cause, with no caller. Any number of schedulers can run at once. */
export function startScheduler(
  { database, deployment, gate, queue, broker }: Stores,
  { catalog, committer, settings, clock, hub, sync, quarantine }: Core,
  { log, metrics, tracing }: Telemetry,
  { takesPayments, beaconUrls }: { takesPayments: boolean; beaconUrls: readonly string[] },
): Running {
  const journals: RunnerNeeds = { database, hub, log, now: clock.now, sale: (saleId) => catalog.get(saleId) };
  const signer = new DrawSigner(deployment.tokenKey);
  const subscriptions = broker ? [TOPICS] : [];
  const startActing = (): Running => {
    const acting = [
      startExpiry({ database, committer, clock, log }, takesPayments),
      startLines({ database, committer, gate, sync, settings, signer, beaconUrls, clock, log, metrics }),
      startFinishingCancels({ database, committer, clock, log }),
      startTrimmingActivity(database, clock, log),
      startRetention({ database, committer, catalog, gate, sync, settings, clock, log, subscriptions }),
      startErasures({ database, gate, sync, clock, log }),
      startWebhooks({ ...journals, metrics, tracing }),
    ];
    if (broker) acting.push(startTopics(broker, journals));
    if (gate && queue) acting.push(startCompensation(gate, queue, { database, committer, clock, log, metrics }));
    return together(acting);
  };
  // Gates follow the journal during a quarantine too.
  const jobs = [outsideQuarantine(quarantine, startActing)];
  if (gate && sync) {
    jobs.push(
      forEachSale({ name: 'sync', everyMs: 1_000, find: () => sync.survey(), work: (id) => sync.sync(id) }, log),
      startSpotChecks(gate, createAuditor({ database, gate, sync, log, metrics }), log),
    );
  }
  jobs.push(startRooms({ database, settings, clock, log, metrics }));
  return together(jobs);
}
