import { changesBetween, describeChange } from '../../api/changes.ts';
import type { AdminSale, SaleInput } from '../../api/sales.ts';
import { formatTime, parseTime } from '../../api/strings.ts';
import { SpillwayError } from '../../client/admin.ts';
import { definitionOf } from '../../features/sales/shape.ts';
import { SALE_ID_PATTERN } from '../../sale/ids.ts';
import { CommandError } from '../command-error.ts';
import { connect, type ServerOptions } from '../connect.ts';
import { print, report } from '../terminal.ts';
import { findSale } from './apply.ts';
import { prepare } from './prepare.ts';
import { stateLine } from './tables.ts';
import { mapTimes } from './times.ts';

export interface CopyOptions extends ServerOptions {
  startsAt: string;
  title?: string;
  draft?: boolean;
  dryRun?: boolean;
}

/** The sale as it was planned, with every time that the schema knows moved by as much as its start. */
export function shifted(sale: AdminSale, startsAt: string): SaleInput {
  const shiftMs = parseTime(startsAt) - parseTime(sale.startsAt);
  const planned = definitionOf({ ...sale, endsAt: sale.plannedEndsAt ?? sale.endsAt });
  return mapTimes(planned, undefined, (time) => formatTime(parseTime(time) + shiftMs));
}

export async function copy(from: string, id: string, options: CopyOptions): Promise<void> {
  if (!new RegExp(SALE_ID_PATTERN).test(id)) {
    throw new CommandError('The new id must be 1 to 64 of a-z, 0-9, _ and -, starting with a letter or digit.');
  }
  const admin = connect(options);
  const original = await admin.sale(from);
  const exists = new CommandError(`${id} exists already, so nothing was copied. Choose another id.`);
  if (await findSale(admin, id)) throw exists;
  const { title = original.title, draft } = options;
  const moved = { ...shifted(original, options.startsAt), title, visibility: draft ? 'draft' : original.visibility };
  const { input } = prepare({ id, input: moved, relative: new Set(), locate: () => from }, undefined);
  const changes = changesBetween(definitionOf(original), definitionOf(input));
  const plan = { id, from, applied: false, changes, sale: null };
  if (!options.json) print([`New sale ${id}, a copy of ${from}:`, ...changes.map(describeChange)]);
  if (options.dryRun) return report(options, plan, ['Dry run: nothing was applied.']);

  const sale = await admin.putSale(id, input, { createOnly: true }).catch((error: unknown) => {
    throw error instanceof SpillwayError && error.code === 'precondition_failed' ? exists : error;
  });
  report(options, { ...plan, applied: true, sale }, [`Created. ${stateLine(sale)}`]);
}
