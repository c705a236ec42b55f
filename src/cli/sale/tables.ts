import type { AdminSaleSummary } from '../../api/sale-lists.ts';
import type { AdminSale } from '../../api/sales.ts';
import { unitsIn } from '../../sale/units.ts';
import { fieldTable, table } from '../terminal.ts';

const COUNTS = ['stock', 'available', 'unpaid', 'paid'] as const;
const COUNT_HEADINGS = COUNTS.map((count) => count.toUpperCase());

export function saleTable(sales: AdminSaleSummary[]): string[] {
  const toSeconds = (time: string): string => time.replace(/\.\d+Z$/, 'Z');
  return table([
    ['ID', 'STATE', 'STARTS', 'ENDS', ...COUNT_HEADINGS, 'TITLE'],
    ...sales.map(({ id, state, visibility, startsAt, endsAt, units, title }) => [
      id,
      visibility === 'draft' ? `${state} (draft)` : state,
      toSeconds(startsAt),
      toSeconds(endsAt),
      ...COUNTS.map((count) => units[count]),
      title,
    ]),
  ]);
}

function beaconFacts(draw: AdminSale['draw']): object | undefined {
  if (draw?.beacon === undefined) return undefined;
  const { chain, round, dueAt } = draw.beacon;
  return { chain: chain.hash, round, roundDueAt: dueAt, key: draw.key, listHash: draw.head?.listHash ?? 'not yet' };
}

function poolTable({ items, pools = [] }: Pick<AdminSale, 'items' | 'pools'>): string[] {
  if (pools.length === 0) return [];
  const rows = pools.map((pool) => {
    return [...COUNTS.map((count) => pool[count]), pool.writtenOff, `${pool.id}  ${pool.title ?? ''}`.trimEnd()];
  });
  const { available, stock } = unitsIn({ items, pools });
  return [
    '',
    ...table([[...COUNT_HEADINGS, 'WRITTEN OFF', 'POOL AND TITLE'], ...rows]),
    '',
    `In all, ${available} of ${stock} units are available. Units that items share count once.`,
  ];
}

function itemName({ sku, title, pools, requires }: AdminSale['items'][number]): string {
  const notes = [pools && `(from ${pools.join(' and ')})`, requires && `(only with ${requires.join(' or ')})`];
  return [sku, title, ...notes.filter(Boolean)].join('  ');
}

export function saleDetails({ items, pools, slots = [], waiting, draw, ...fields }: AdminSale): string[] {
  const hasLine = fields.waitlist || draw !== undefined;
  const line = {
    ...(hasLine && { waiting }),
    ...(draw && { draw: draw.stage, seedHash: draw.seedHash }),
    ...beaconFacts(draw),
  };
  const slotRows = slots.map(({ id, startsAt, endsAt, title = '' }) => [id, startsAt, endsAt, title]);
  const hasSlots = slots.length > 0;
  return [
    ...fieldTable({ ...fields, ...line }),
    '',
    ...(hasSlots ? [...table([['SLOT', 'STARTS', 'ENDS', 'TITLE'], ...slotRows]), ''] : []),
    ...table([
      [
        'PRICE (MINOR UNITS)',
        ...COUNT_HEADINGS,
        'WRITTEN OFF',
        ...(hasLine ? ['KEPT'] : []),
        'LIMIT',
        ...(hasSlots ? ['SLOT'] : []),
        'SKU AND TITLE',
      ],
      ...items.map((item) => [
        item.price,
        ...COUNTS.map((count) => item[count] ?? '-'),
        item.writtenOff,
        ...(hasLine ? [item.kept] : []),
        Math.min(item.limitPerBuyer ?? fields.limitPerBuyer, fields.limitPerBuyer),
        ...(hasSlots ? [item.slot ?? ''] : []),
        itemName(item),
      ]),
    ]),
    ...poolTable({ items, pools }),
  ];
}

export function stateLine({ id, state, paused, visibility }: AdminSale): string {
  const line = `${id} is ${state}`;
  if (state === 'PAUSED' && !paused) return `${line}, because the setting "paused" holds every sale.`;
  return visibility === 'draft' ? `${line}, but a draft that buyers cannot see.` : `${line}.`;
}
