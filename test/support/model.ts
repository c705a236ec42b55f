// Builders for the rules' own values, for tests below the HTTP layer.
import { randomBytes } from 'node:crypto';
import { newSeed } from '../../src/features/draw/shuffle.ts';
import type { Buy, Define } from '../../src/sale/commands.ts';
import type { ItemTerms, Request, Terms } from '../../src/sale/model.ts';

export const HOUR = 3_600_000;

export const newId = () => randomBytes(16).toString('hex');

export const requestOf = (buyerId: string, fields: Partial<Request> = {}): Request => ({
  id: newId(),
  buyerId,
  sku: 'x',
  quantity: 1,
  channel: '',
  trace: '',
  ...fields,
});

export const buyOf = (buyerId: string, fields: Partial<Request> = {}, admitted = false): Buy => ({
  type: 'buy',
  request: requestOf(buyerId, fields),
  admitted,
});

const opened = Date.now() - HOUR;

/** A sale that is open, by default with ten units of `x`. */
export const defineOf = (saleId: string, terms: Partial<Terms> = {}, items: Partial<ItemTerms>[] = [{}]): Define => ({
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
  },
});

/** An outcome in one word. */
export const wordFor = (outcome) => outcome.refused ?? outcome.code ?? outcome.status;
