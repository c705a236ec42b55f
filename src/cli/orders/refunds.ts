// Records the refunds of a file. All rows are checked against their orders first, so a faulty file changes nothing.
import { formatMoney } from '../../api/money.ts';
import type { AdminClient } from '../../client/admin.ts';
import { SpillwayError } from '../../client/error.ts';
import { type Fault, TABLE_LIMITS, TableError } from '../../formats/table/faults.ts';
import type { FileOptions } from '../../formats/table/table.ts';
import { plainLines, quantityOf } from '../../sale/basket.ts';
import type { RefundRecord } from '../../sale/model.ts';
import { CommandError } from '../command-error.ts';
import { connect, type ServerOptions } from '../connect.ts';
import { readTableFile } from '../table-file.ts';
import { counted, report } from '../terminal.ts';
import { type Choices, planRefunds, readRefundRows, refuseAt } from './refund-file.ts';

/** Calls that are under way together share the engine's commits. */
const AT_ONCE = 32;

export interface RefundsOptions extends ServerOptions, FileOptions {
  restock?: true;
  writeOff?: true;
  allowFees?: true;
  dryRun?: true;
}

interface OrderPlan {
  orderId: string;
  currency: string;
  refunds: RefundRecord[];
  known: number;
}

export async function recordRefunds(path: string, options: RefundsOptions): Promise<void> {
  const admin = connect(options);
  const { restock, writeOff, allowFees = false, dryRun = false } = options;
  const choices = { restock: restock ?? (writeOff ? false : undefined), allowFees };
  const plans = await readTableFile(path, (bytes) => checkFile(admin, bytes, options, choices));
  const count = plans.reduce((sum, plan) => sum + plan.refunds.length, 0);
  if (!dryRun) await record(admin, plans, count);

  const alreadyRecorded = plans.reduce((sum, plan) => sum + plan.known, 0);
  const totals = totalsOf(plans);
  report(options, { dryRun, refunds: count, alreadyRecorded, totals }, [
    `${dryRun ? 'Would record' : 'Recorded'} ${counted(count, 'refund')}. Already recorded: ${alreadyRecorded}.`,
    ...totals.map(({ currency, units, restocked, amount, fees }) => {
      const [returned, kept] = [amount, fees].map((each) => formatMoney(each, currency, 'en'));
      return `${returned} for ${counted(units, 'unit')}. Back on sale: ${restocked}. Kept as fees: ${kept}.`;
    }),
  ]);
}

async function checkFile(
  admin: AdminClient,
  bytes: Uint8Array,
  options: FileOptions,
  choices: Choices,
): Promise<OrderPlan[]> {
  const plans: OrderPlan[] = [];
  const faults: Fault[] = [];
  await forEach(await readRefundRows(bytes, options), async (rows) => {
    if (faults.length > TABLE_LIMITS.faults) return;
    const [first] = rows;
    try {
      const order = await admin.order(first.orderId).catch((error: unknown) => {
        if (!(error instanceof SpillwayError && ['unknown_order', 'forbidden'].includes(error.code))) throw error;
        return refuseAt(first, 'orderId', error.problem.detail);
      });
      plans.push({ orderId: order.id, currency: order.currency, ...planRefunds(order, rows, choices) });
    } catch (error) {
      if (!(error instanceof TableError)) throw error;
      faults.push(...error.faults);
    }
  });
  if (faults.length > 0) throw new TableError(faults.sort((a, b) => (a.place?.row ?? 0) - (b.place?.row ?? 0)));
  return plans;
}

async function record(admin: AdminClient, plans: readonly OrderPlan[], count: number): Promise<void> {
  let recorded = 0;
  try {
    await forEach(plans, async ({ orderId, refunds }) => {
      for (const refund of refunds) {
        const { refundId, restock, amount } = refund;
        await admin.refund(orderId, { refundId, restock, amount, lines: plainLines(refund) }).catch((error: Error) => {
          throw new CommandError(`Refund ${refundId} of order ${orderId}: ${error.message}`);
        });
        recorded++;
      }
    });
  } catch (error) {
    const advice = 'It is safe to run the same file again: a refund counts once.';
    throw new CommandError(
      (error as Error).message,
      `At least ${recorded} of ${count} refunds were recorded. ${advice}`,
    );
  }
}

/** After a failure it starts no more work, and waits for the work that is under way. */
async function forEach<T>(items: readonly T[], work: (item: T) => Promise<void>): Promise<void> {
  const rest = items.values();
  const failures: unknown[] = [];
  const worker = async (): Promise<void> => {
    for (const item of rest) if (failures.length === 0) await work(item).catch((error) => failures.push(error));
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
  if (failures.length > 0) throw failures[0];
}

interface Total {
  currency: string;
  units: number;
  restocked: number;
  amount: number;
  fees: number;
}

function totalsOf(plans: readonly OrderPlan[]): Total[] {
  const totals = new Map<string, Total>();
  for (const { currency, refunds } of plans) {
    for (const refund of refunds) {
      const total = totals.get(currency) ?? { currency, units: 0, restocked: 0, amount: 0, fees: 0 };
      total.units += quantityOf(refund);
      total.restocked += refund.restock ? quantityOf(refund) : 0;
      total.amount += refund.amount;
      total.fees += refund.fee;
      totals.set(currency, total);
    }
  }
  return [...totals.values()].sort((a, b) => a.currency.localeCompare(b.currency));
}
