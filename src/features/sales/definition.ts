import { InvalidInput } from '../../api/common.ts';
import { SALE_DEFAULTS, type SaleInput } from '../../api/sales.ts';
import { formatTime, parseTime } from '../../api/strings.ts';
import type { Define } from '../../sale/commands.ts';
import type { Definition, Metadata, Sale, Slot, Terms } from '../../sale/model.ts';
import { checkRequires, distinct, toPools } from './stock.ts';

/**
 * The API shows an early end as `endsAt`. An operator who reads such a sale, edits it and puts it back sends that time,
 * and the sale then stays ended and keeps its planned end. Any other `endsAt` replaces both.
 */
export function toEdit(input: SaleInput, stored: Sale | undefined): Pick<Define, 'definition' | 'earlyEnd'> {
  if (stored?.earlyEnd?.at !== parseTime(input.endsAt)) return { definition: toDefinition(input) };
  return { definition: toDefinition({ ...input, endsAt: formatTime(stored.terms.endsAt) }), earlyEnd: stored.earlyEnd };
}

/** Fills in the defaults, and checks what a schema cannot. Fields are set in a fixed order, whatever the input's. */
export function toDefinition(input: SaleInput): Definition {
  const sale = { ...SALE_DEFAULTS, ...input };
  const startsAt = parseTime(sale.startsAt);
  const endsAt = parseTime(sale.endsAt);
  if (endsAt <= startsAt) throw new InvalidInput('endsAt', 'must be after startsAt');

  const { eligibility, presale } = sale;
  const early = presale && { claim: presale.claim, oneOf: presale.oneOf, startsAt: parseTime(presale.startsAt) };
  if (early && early.startsAt >= startsAt) throw new InvalidInput('presale.startsAt', 'must be before startsAt');

  const room = sale.room && { opensAt: parseTime(sale.room.opensAt), admitPerMinute: sale.room.admitPerMinute };
  if (room && room.opensAt > startsAt) throw new InvalidInput('room.opensAt', 'must be no later than startsAt');

  const drawAt = sale.drawAt === undefined ? undefined : parseTime(sale.drawAt);
  if (sale.mode !== 'draw' && drawAt !== undefined) throw new InvalidInput('drawAt', 'needs "mode": "draw"');
  if (sale.mode !== 'draw' && sale.beacon) throw new InvalidInput('beacon', 'needs "mode": "draw"');
  if (sale.mode === 'draw' && !(drawAt !== undefined && drawAt > startsAt && drawAt <= endsAt)) {
    throw new InvalidInput('drawAt', 'is required for a draw, after startsAt and no later than endsAt');
  }
  if (sale.ordersPerMinute !== undefined && sale.mode !== 'draw' && !sale.waitlist) {
    throw new InvalidInput('ordersPerMinute', 'paces a line, and needs a waitlist or a draw');
  }

  const slots = toSlots(sale, startsAt, endsAt);
  const slotIds = new Set(slots?.map(({ id }) => id));
  const seen = new Set<string>();
  const items = sale.items.map((item, index) => {
    const { sku, title, description, imageUrl, price, stock, limitPerBuyer, originalPrice, slot } = item;
    if (seen.has(sku)) throw new InvalidInput(`items[${index}].sku`, `repeats ${JSON.stringify(sku)}`);
    seen.add(sku);
    if (originalPrice !== undefined && originalPrice < price) {
      throw new InvalidInput(`items[${index}].originalPrice`, `must not be below the price, ${price}`);
    }
    if (slot !== undefined && !slotIds.has(slot)) {
      throw new InvalidInput(
        `items[${index}].slot`,
        `is ${JSON.stringify(slot)}, which is not the id of one of the slots`,
      );
    }
    const metadata = inOrder(item.metadata);
    const pools = distinct(item.pools, `items[${index}].pools`);
    const requires = distinct(item.requires, `items[${index}].requires`);
    return {
      sku,
      title,
      description,
      imageUrl,
      price,
      stock,
      limitPerBuyer,
      originalPrice,
      metadata,
      slot,
      pools,
      requires,
      codeOnly: item.codeOnly || undefined,
    };
  });
  checkRequires(items, slots, Math.min(sale.linesPerOrder ?? 1, sale.limitPerBuyer));
  return {
    terms: {
      title: sale.title,
      description: sale.description,
      startsAt,
      endsAt,
      currency: sale.currency,
      limitPerBuyer: sale.limitPerBuyer,
      lapsesPerBuyer: sale.lapsesPerBuyer,
      paymentWindowSeconds: sale.paymentWindowSeconds,
      paymentGraceSeconds: sale.paymentGraceSeconds,
      visibility: sale.visibility,
      showStock: sale.showStock,
      waitlist: sale.waitlist,
      mode: sale.mode,
      drawAt,
      ...toLineTimes(sale, startsAt, drawAt, endsAt),
      beacon: sale.beacon,
      ordersPerMinute: sale.ordersPerMinute,
      checkoutUrl: sale.checkoutUrl,
      loginUrl: sale.loginUrl,
      eligibility: eligibility && { claim: eligibility.claim, oneOf: eligibility.oneOf },
      presale: early,
      room,
      requirePayment: sale.requirePayment ? undefined : false,
      metadata: inOrder(sale.metadata),
      slots,
      linesPerOrder: sale.linesPerOrder,
      limitBy: distinct(sale.limitBy, 'limitBy'),
    },
    items,
    pools: toPools(sale),
  };
}

function toLineTimes(
  sale: SaleInput,
  startsAt: number,
  drawAt: number | undefined,
  endsAt: number,
): Pick<Terms, 'entriesCloseAt' | 'lineClosesAt'> {
  const entriesCloseAt = sale.entriesCloseAt === undefined ? undefined : parseTime(sale.entriesCloseAt);
  if (entriesCloseAt !== undefined) {
    const wrong = (fault: string): Error => new InvalidInput('entriesCloseAt', fault);
    if (drawAt === undefined) throw wrong('needs "mode": "draw"');
    if (entriesCloseAt <= startsAt) throw wrong('must be after startsAt');
    if (entriesCloseAt > drawAt) throw wrong('must be no later than drawAt');
  }
  const lineClosesAt = sale.lineClosesAt === undefined ? undefined : parseTime(sale.lineClosesAt);
  if (lineClosesAt !== undefined) {
    const wrong = (fault: string): Error => new InvalidInput('lineClosesAt', fault);
    if (drawAt === undefined && !sale.waitlist) throw wrong('closes a line, and needs a waitlist or a draw');
    if (lineClosesAt <= startsAt) throw wrong('must be after startsAt');
    if (lineClosesAt < (drawAt ?? 0)) throw wrong('must not be before drawAt');
    if (lineClosesAt > endsAt) throw wrong('must be no later than endsAt');
  }
  return { entriesCloseAt, lineClosesAt };
}

function toSlots({ slots, mode }: SaleInput, saleStartsAt: number, saleEndsAt: number): Slot[] | undefined {
  if (mode === 'draw' && slots?.length) {
    throw new InvalidInput('slots', 'cannot be used in a draw, which gives out all its items at one time');
  }
  const seen = new Set<string>();
  return slots?.map(({ id, title, ...times }, index) => {
    const wrong = (name: string, fault: string): Error => new InvalidInput(`slots[${index}].${name}`, fault);
    const [startsAt, endsAt] = [parseTime(times.startsAt), parseTime(times.endsAt)];
    if (seen.has(id)) throw wrong('id', `repeats ${JSON.stringify(id)}`);
    seen.add(id);
    if (startsAt < saleStartsAt) throw wrong('startsAt', "must not be before the sale's startsAt");
    if (endsAt > saleEndsAt) throw wrong('endsAt', "must not be after the sale's endsAt");
    if (endsAt <= startsAt) throw wrong('endsAt', "must be after the slot's startsAt");
    return { id, title, startsAt, endsAt };
  });
}

/** The same pairs in another order are no edit. */
function inOrder(metadata: Metadata | undefined): Metadata | undefined {
  return metadata && Object.fromEntries(Object.entries(metadata).sort(([a], [b]) => (a < b ? -1 : 1)));
}
