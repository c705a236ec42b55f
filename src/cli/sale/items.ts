// A sale's items, from a spreadsheet and to one.
import { readItems } from '../../formats/items/read.ts';
import { writeItems } from '../../formats/items/write.ts';
import { describePlace, ENGLISH } from '../../formats/table/faults.ts';
import type { FileOptions } from '../../formats/table/table.ts';
import { CommandError } from '../command-error.ts';
import { connect, type ServerOptions } from '../connect.ts';
import { readTableFile } from '../table-file.ts';
import { counted, report } from '../terminal.ts';
import { deliverWhole } from '../whole-file.ts';
import type { SaleFile } from './file.ts';

/** The sale with the items of a spreadsheet. A fault in one of them is then located by its row and column. */
export async function withItems(file: SaleFile, path: string, options: FileOptions): Promise<SaleFile> {
  const rows = await readTableFile(path, (bytes) => readItems(bytes, file.input.currency, options));
  const locate = (field: string | undefined): string => {
    const [whole, index, name = 'sku'] = /^items(?:\[(\d+)\](?:\.(\w+))?)?/.exec(field ?? '') ?? [];
    if (whole === undefined) return file.locate(field);
    const place = rows[Number(index)]?.placeOf(name);
    return place ? `${path}: ${describePlace(place, ENGLISH).replace(/: $/, '')}` : path;
  };
  return { ...file, input: { ...file.input, items: rows.map(({ item }) => item) }, locate };
}

export interface ExportOptions extends ServerOptions {
  output?: string;
  chinese?: boolean;
}

export async function exportItems(id: string, options: ExportOptions): Promise<void> {
  const { output = '-', chinese } = options;
  if (output !== '-' && !/\.(?:csv|xlsx)$/i.test(output)) {
    throw new CommandError(`The name ${output} must end in .csv or .xlsx, which chooses the format.`);
  }
  if (output === '-' && options.json) throw new CommandError('For the items as JSON, use `sale show ID --json`.');
  const { items, currency } = await connect(options).sale(id);
  const file = await writeItems(items, currency, { format: /\.xlsx$/i.test(output) ? 'xlsx' : 'csv', chinese });
  await deliverWhole('export', file.stream(), output);
  if (output === '-') return;
  report(options, { id, items: items.length, file: output }, [`Saved ${counted(items.length, 'item')} in ${output}.`]);
}
