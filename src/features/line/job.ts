import type { Gate } from '../../gate/gate.ts';
import type { GateSync } from '../../gate/sync.ts';
import { readStockedSale, type StockedSale } from '../../ledger/sales.ts';
import { forEachSale } from '../../platform/each-sale.ts';
import { type Running, waitAtMost } from '../../platform/loop.ts';
import type { Database } from '../../platform/sql/database.ts';
import { type CloseDraw, type CloseLine, isRefusal, type Serve } from '../../sale/commands.ts';
import { nameOf } from '../../sale/counters.ts';
import { mustClose } from '../../sale/line/place.ts';
import { awaitsDraw } from '../../sale/model.ts';
import { type DrawNeeds, holdDraw } from '../draw/hold.ts';
import type { LiveSettings } from '../settings/live-settings.ts';

const WAIT_FOR_GATE_MS = 2_000;

interface Needs extends DrawNeeds {
  gate: Gate | undefined;
  sync: GateSync | undefined;
  settings: LiveSettings;
}

/** Holds draws when their time comes, turns the units that are kept for a line into orders, and closes ended lines. */
export function startLines(needs: Needs): Running {
  const { database, committer, settings, clock, log } = needs;
  const send = async (saleId: string, command: Serve | CloseLine | CloseDraw): Promise<boolean> => {
    const outcome = await committer.submit(saleId, command);
    return !isRefusal(outcome) && outcome.more;
  };
  const step = async (saleId: string, signal: AbortSignal): Promise<boolean> => {
    const sale = await readStockedSale(database, saleId);
    if (sale === undefined) return false;
    if (sale.draw?.stage === 'closed') return holdDraw(needs, saleId, signal).then(() => true);
    if (mustClose(sale, sale.line, clock.now())) {
      if (settings.current.paused) return false;
      const moreToClose = await send(saleId, { type: 'closeLine' });
      // A draw's winners do not wait for their orders until a million other places are closed.
      const hasWinners = sale.items.some((item) => item.allotted > 0);
      return (hasWinners && (await send(saleId, { type: 'serve' }))) || moreToClose;
    }
    // Any commit announces a start or an end that has come, so these commands do that too, even in a sale with no line.
    if (awaitsDraw(sale)) return send(saleId, { type: 'closeDraw' });
    return !settings.current.paused && send(saleId, { type: 'serve', atGate: await readGate(needs, sale) });
  };
  const work = async (saleId: string, signal: AbortSignal): Promise<void> => {
    while (!signal.aborted && (await step(saleId, signal)));
  };
  return forEachSale({ name: 'lines', everyMs: 250, find: () => salesWithDueLine(database, clock.now()), work }, log);
}

/** After the gate has applied a recall, it reserves no more of those units. So it is synced first, and then read. */
async function readGate({ gate, sync }: Needs, { id, items, pools, line }: StockedSale): Promise<Serve['atGate']> {
  if (gate === undefined || sync === undefined) return 'no gate';
  const names = [...items, ...pools].filter((counter) => counter.recalled > 0).map(nameOf);
  if (names.length === 0) return undefined;
  // A gate that cannot be read in time may have reserved anything, and the recalled units go back on sale.
  let reserved = new Map<string, number>();
  const read = async (): Promise<void> => {
    await sync.sync(id);
    reserved = await gate.reserved(id, names);
  };
  await waitAtMost(WAIT_FOR_GATE_MS, read());
  return { recalls: line.recalls, reserved };
}

/** The sales whose line has units to hand out, a draw to hold, or places to close. */
export async function salesWithDueLine(database: Database, now: number): Promise<string[]> {
  const rows = await database.read((db) =>
    db.selectFrom('spillway_sales').select('id').where('line_due', '<=', now).execute(),
  );
  return rows.map((row) => row.id);
}
