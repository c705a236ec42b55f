// The scheduler's part: it finishes the erasures that a crash or an outage interrupted, or that wait for a quiet time.
import type { Clock } from '../../platform/clock.ts';
import { loop, type Running } from '../../platform/loop.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import { type ErasureNeeds, finishErasure } from './erase.ts';
import { clearFiles } from './files.ts';

const LOOK_EVERY_MS = 5_000;
const RETRY_MS = 60_000;

export function startErasures(needs: ErasureNeeds & { clock: Clock; log: Log }): Running {
  const { database, clock, log } = needs;
  return loop('erasures', LOOK_EVERY_MS, log, async (signal) => {
    const now = Math.floor(clock.now());
    const due = await database.read((db) =>
      db.selectFrom('spillway_erasures').selectAll().where('due_at', '<=', now).execute(),
    );
    if (due.length === 0) return;
    await database.write((db) =>
      db
        .updateTable('spillway_erasures')
        .set({ due_at: now + RETRY_MS })
        .where('due_at', '<=', now)
        .execute(),
    );
    for (const { buyer_id: buyerId, pseudonym } of due.filter((row) => row.buyer_id !== '')) {
      if (signal.aborted) return;
      try {
        const { objections } = await finishErasure(needs, { buyerId, pseudonym });
        if (objections.length > 0) log.error({ pseudonym, objections }, 'an erasure left the id in some sales');
      } catch (err) {
        log.warn({ pseudonym, err }, 'an erasure could not be finished yet');
      }
    }
    await clearFiles(database);
  });
}
