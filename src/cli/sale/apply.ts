import { changesBetween, describeChange } from '../../api/changes.ts';
import type { AdminSale } from '../../api/sales.ts';
import { type AdminClient, SpillwayError } from '../../client/admin.ts';
import { definitionOf } from '../../features/sales/shape.ts';
import type { FileOptions } from '../../formats/table/table.ts';
import { CommandError } from '../command-error.ts';
import { connect, type ServerOptions } from '../connect.ts';
import { counted, print, report } from '../terminal.ts';
import { readSaleFile, type SaleFile } from './file.ts';
import { describeKept, prepare } from './prepare.ts';
import { stateLine } from './tables.ts';

export interface ApplyOptions extends ServerOptions, FileOptions {
  items?: string;
  id?: string;
  dryRun?: boolean;
  reschedule?: boolean;
}

export async function apply(path: string, options: ApplyOptions): Promise<void> {
  const file = await readFiles(path, options);
  const { id } = file;
  const admin = connect(options);
  const current = await findSale(admin, id);
  const { input, kept } = prepare(file, current, options.reschedule);
  const changes = changesBetween(current ? definitionOf(current) : {}, definitionOf(input));
  if (changes.length === 0) {
    const result = { id, action: 'none', applied: false, changes, kept, sale: current };
    const reason = kept.length > 0 ? '.' : `: ${id} is already as the file says.`;
    return report(options, result, [`Nothing changes${reason}`, ...describeKept(kept)]);
  }

  const plan = { id, action: current ? 'update' : 'create', applied: false, changes, kept, sale: current ?? null };
  const heading = current ? `${counted(changes.length, 'change')} to ${id}:` : `New sale ${id}:`;
  if (!options.json) print([heading, ...changes.map(describeChange), ...describeKept(kept)]);
  if (options.dryRun) return report(options, plan, ['Dry run: nothing was applied.']);

  const sale = await admin
    .putSale(id, input, current ? { ifMatch: current.revision } : { createOnly: true })
    .catch((error: unknown) => Promise.reject(explainRefusal(error, file)));
  report(options, { ...plan, applied: true, sale }, [`${current ? 'Updated' : 'Created'}. ${stateLine(sale)}`]);
}

async function readFiles(path: string, options: ApplyOptions): Promise<SaleFile> {
  const { id, items } = options;
  if (items === undefined) {
    if (options.encoding ?? options.sheet)
      throw new CommandError('--encoding and --sheet are for the file in --items.');
    return readSaleFile(path, id);
  }
  if (items === '-' && path === '-') throw new CommandError('Only one of the two files can be standard input.');
  return (await import('./items.ts')).withItems(await readSaleFile(path, id, false), items, options);
}

export async function findSale(admin: AdminClient, id: string): Promise<AdminSale | undefined> {
  try {
    return await admin.sale(id);
  } catch (error) {
    if (error instanceof SpillwayError && error.code === 'unknown_sale') return undefined;
    throw error;
  }
}

function explainRefusal(error: unknown, { id, locate }: SaleFile): unknown {
  if (!(error instanceof SpillwayError)) return error;
  if (error.code === 'precondition_failed') {
    return new CommandError(`Someone changed ${id} meanwhile, so nothing was applied. Compare again with --dry-run.`);
  }
  if (error.outcomeUnknown) {
    return new CommandError(error.message, 'The change may have been applied. Running this again is safe, and tells.');
  }
  if (error.status === 401 || error.status === 403) return error;
  return new CommandError(`${locate(error.problem.field)}: ${error.message} Nothing was applied.`);
}
