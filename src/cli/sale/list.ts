import type { SaleFilter } from '../../api/sale-lists.ts';
import { formatTime, parseTime } from '../../api/strings.ts';
import { SALE_STATES, type SaleState } from '../../sale/model.ts';
import { CommandError } from '../command-error.ts';
import { connect, type ServerOptions } from '../connect.ts';
import { print, printJson } from '../terminal.ts';
import { saleTable } from './tables.ts';

const RECENT_MS = 24 * 3_600_000;

export interface ListOptions extends ServerOptions {
  all?: boolean;
  state?: string;
  from?: string;
  to?: string;
}

export async function list(options: ListOptions): Promise<void> {
  const filter: SaleFilter = {
    state: options.state?.split(',').map(readState),
    from: readBound('--from', options.from),
    to: readBound('--to', options.to),
  };
  const admin = connect(options);
  // A script gets whole sales, and all that its own filter allows.
  if (options.json) return printJson({ sales: await collect(admin.sales(filter)) });

  const filtered = Object.values(filter).some((value) => value !== undefined);
  const recent = !filtered && !options.all;
  if (recent) filter.from = formatTime(Date.now() - RECENT_MS);
  const sales = await collect(admin.saleSummaries({ ...filter, sort: 'startsAt' }));
  const none = filtered ? 'No sales match.' : 'No sales to show. Create one with `spillway sale apply FILE`.';
  print(sales.length > 0 ? saleTable(sales) : [none]);
  if (recent)
    print(['', 'Sales that ended over 24 hours ago are left out. Add --all, or --from with a day, to see them.']);
}

async function collect<T>(rows: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const row of rows) all.push(row);
  return all;
}

function readState(typed: string): SaleState {
  const state = SALE_STATES.find((each) => each === typed.trim().toUpperCase());
  if (state) return state;
  throw new CommandError(`--state has "${typed}", but takes only ${SALE_STATES.join(', ').toLowerCase()}.`);
}

/** A day counts whole, so the same day in both options gives the sales of that day. */
function readBound(option: '--from' | '--to', typed: string | undefined): string | undefined {
  const text = typed?.trim();
  if (text === undefined || !Number.isNaN(parseTime(text))) return text;
  if (Number.isNaN(parseTime(`${text}T00:00:00Z`))) {
    throw new CommandError(`${option} must be a day such as 2027-02-06, or a time such as 2027-02-06T20:00:00+08:00.`);
  }
  const [year = 0, month = 0, day = 0] = text.split('-').map(Number);
  return new Date(year, month - 1, option === '--to' ? day + 1 : day).toISOString();
}
