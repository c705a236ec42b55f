// Builders for the rules' own values, for tests below the HTTP layer.
import { randomBytes } from 'node:crypto';
import { newSeed } from '../../src/features/draw/shuffle.ts';
import type { Buy, Define } from '../../src/sale/commands.ts';
import type { ItemTerms, PoolTerms, Request, RequestLine, Terms } from '../../src/sale/model.ts';

export const HOUR = 3_600_000;

export const newId = () => randomBytes(16).toString('hex');

/** `sku` and `quantity` are shorthand for one line. */
type RequestFields = Partial<Request & RequestLine>;

export const requestOf = (buyerId: string, { sku = 'x', quantity = 1, ...fields }: RequestFields = {}): Request => ({
  id: newId(),
  buyerId,
  lines: [{ sku, quantity }],
  channel: '',
  trace: '',
  ...fields,
});

export const buyOf = (buyerId: string, fields: RequestFields = {}, admitted = false): Buy => ({
  type: 'buy',
  request: requestOf(buyerId, fields),
  admitted,
});

/** Lines from units by SKU. */
export const linesOf = (units: Record<string, number>) =>
  Object.entries(units).map(([sku, quantity]) => ({ sku, quantity }));

/** A request or a result of one line, with that line's fields beside its own. */
export const flattened = ({ lines, ...fields }) => ({ ...fields, ...lines?.[0] });

const opened = Date.now() - HOUR;

/** A sale that is open, by default with ten units of `x`. */
export const defineOf = (
  saleId: string,
  terms: Partial<Terms> = {},
  items: Partial<ItemTerms>[] = [{}],
  pools: PoolTerms[] = [],
): Define => ({
  type: 'define',
  saleId,
  seed: newSeed(),
  definition: {
    terms: {
      title: 'A sale',
      startsAt: opened,
      endsAt: opened + 3 * HOUR,
      currency: 'CNY',
      limitPerBuyer: 1,
      lapsesPerBuyer: 3,
      paymentWindowSeconds: 900,
      paymentGraceSeconds: 60,
      visibility: 'unlisted',
      showStock: true,
      waitlist: false,
      mode: 'first-come',
      ...terms,
    },
    items: items.map((item) => ({ sku: 'x', title: 'An item', price: 500, stock: 10, ...item })),
    pools,
  },
});

/** An outcome in one word. */
export const wordFor = (outcome) => outcome.refused ?? outcome.code ?? outcome.status;
