import type { Clock } from '../../platform/clock.ts';
import { forEachSale } from '../../platform/each-sale.ts';
import type { Running } from '../../platform/loop.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import type { Metrics } from '../../platform/telemetry/metrics.ts';
import type { LiveSettings } from '../settings/live-settings.ts';
import { STEP_EVERY_MS } from './progress.ts';
import { activeRooms, stepRoom } from './store.ts';

interface Needs {
  database: Database;
  settings: LiveSettings;
  clock: Clock;
  log: Log;
  metrics: Metrics;
}

type Latest = Awaited<ReturnType<typeof stepRoom>>;

/** Moves the frontiers. It runs in a quarantine too, which pauses every sale, so that the time is not made up for later. */
export function startRooms({ database, settings, clock, log, metrics }: Needs): Running {
  const latest = new Map<string, Latest>();
  const sum = (figure: keyof NonNullable<Latest>): number =>
    [...latest.values()].reduce((total, figures) => total + (figures?.[figure] ?? 0), 0);
  metrics.gauge('spillway_room_waiting', 'Buyers who wait in the rooms of sales that have not ended.', () =>
    sum('waiting'),
  );
  metrics.gauge('spillway_room_admitted', 'Buyers who have come through those rooms.', () => sum('admitted'));
  metrics.gauge(
    'spillway_room_pace',
    'Admissions a minute in those rooms: as operators have set them, and as counted over the last minute.',
    () => ({ set: sum('admitPerMinute'), real: sum('admittedLastMinute') }),
    'kind',
  );

  const find = async (): Promise<string[]> => {
    const saleIds = await activeRooms(database, clock.now());
    for (const saleId of latest.keys()) if (!saleIds.includes(saleId)) latest.delete(saleId);
    return saleIds;
  };
  const work = async (saleId: string): Promise<void> => {
    latest.set(saleId, await stepRoom(database, saleId, settings.current.paused));
  };
  return forEachSale({ name: 'rooms', everyMs: STEP_EVERY_MS, find, work }, log);
}
