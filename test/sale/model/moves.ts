// The random part of a game. A move is drawn blind, and becomes a command once the reference can say what exists.
import fc from 'fast-check';
import { defineOf, flattened, newId, requestOf } from '../../support/model.ts';

export const BUYERS = ['ann', 'bob', 'cy', 'dee', 'eli'];
export const OPENS_AT = Date.UTC(2030, 0, 1);
const SECOND = 1000;

const between = (min, max) => fc.integer({ min, max });
const oneOf = (...values) => fc.constantFrom(...values);
const buyerId = oneOf(...BUYERS.slice(0, 3));
const sku = oneOf('x', 'x', 'x', 'y', 'z');
const quantity = oneOf(1, 1, 2, 3);
/** Counts back from the newest request, so that several commands meet on one order. */
const back = oneOf(0, 0, 0, 1, 1, 2, 3, 5, 8);

const pick = (reference, index) => {
  const results = [...reference.results.values()];
  return results.at(-1 - (index % results.length)) ?? { ...flattened(requestOf('ann')), payBy: 0 };
};
const on = (type, reference, index) => ({ type, orderId: pick(reference, index).id, actor: 'admin' });
const edit = ({ terms, items }, saleId, changes) => ({
  type: 'define',
  saleId,
  definition: { terms, items, ...changes },
});

/** To add a command: a line here, and a method of its type on the reference. */
const MOVES = {
  buy: {
    weight: 10,
    draw: { buyerId, sku, quantity, admitted: fc.boolean() },
    make: ({ buyerId, sku, quantity, admitted }) => ({
      type: 'buy',
      request: requestOf(buyerId, { sku, quantity }),
      admitted,
    }),
  },
  repeat: {
    weight: 2,
    draw: { back, more: oneOf(0, 0, 1), veto: oneOf(undefined, 'token_expired'), admitted: fc.boolean() },
    make({ back, more, veto, admitted }, reference) {
      const { id, buyerId, sku, quantity } = pick(reference, back);
      const request = requestOf(buyerId, { id, sku, quantity: quantity + (admitted ? 0 : more) });
      return { type: 'buy', request, admitted, veto: admitted ? undefined : veto };
    },
  },
  pay: {
    weight: 8,
    draw: { back, paymentId: oneOf('p1', 'p2', 'p3'), off: oneOf(undefined, 0, 0, 0, -1, 1) },
    make({ back, paymentId, off }, reference) {
      const { unitPrice = 1, quantity } = pick(reference, back);
      const amount = off === undefined ? undefined : unitPrice * quantity + off;
      return { ...on('pay', reference, back), paymentId, amount };
    },
  },
  reinstate: { weight: 3, draw: { back }, make: ({ back }, reference) => on('reinstate', reference, back) },
  expire: { weight: 6, draw: { back }, make: ({ back }, reference) => on('expire', reference, back) },
  cancel: {
    weight: 4,
    draw: { back, by: oneOf('shop', 'owner', 'owner', 'stranger') },
    make({ back, by }, reference) {
      const buyerId = by === 'owner' ? pick(reference, back).buyerId : 'eve';
      return { ...on('cancel', reference, back), ...(by !== 'shop' && { actor: 'buyer', buyerId }) };
    },
  },
  extend: {
    weight: 2,
    draw: { back, byMs: oneOf(-1, 0, 1, 5 * SECOND) },
    make: ({ back, byMs }, reference) => ({
      ...on('extend', reference, back),
      payBy: (pick(reference, back).payBy ?? 0) + byMs,
    }),
  },
  refund: {
    weight: 5,
    draw: { back, refundId: oneOf('r1', 'r2', 'r3'), restock: fc.boolean(), quantity: oneOf(undefined, 1, 1, 2) },
    make: ({ back, ...refund }, reference) => ({ ...on('refund', reference, back), ...refund }),
  },
  putItem: {
    weight: 2,
    draw: {
      sku,
      change: fc.oneof(
        { weight: 3, arbitrary: fc.record({ stock: between(0, 8) }) },
        fc.record({ price: oneOf(500, 700) }),
        fc.record({ limitPerBuyer: between(1, 2) }),
      ),
    },
    make({ sku, change }, reference, saleId) {
      const item = { sku, title: 'An item', price: 500, stock: 2, ...reference.item(sku), ...change };
      return edit(reference, saleId, { items: [...reference.items.filter((each) => each.sku !== sku), item] });
    },
  },
  removeItem: {
    weight: 1,
    draw: { sku: oneOf('y', 'z') },
    make: ({ sku }, reference, saleId) =>
      edit(reference, saleId, { items: reference.items.filter((each) => each.sku !== sku) }),
  },
  putTerms: {
    weight: 2,
    draw: {
      change: fc.oneof(
        fc.record({ limitPerBuyer: between(1, 5) }),
        fc.record({ lapsesPerBuyer: between(1, 3) }),
        fc.record({ paymentGraceSeconds: between(0, 2) }),
        fc.record({ endsAt: oneOf(OPENS_AT + 20 * SECOND, OPENS_AT + 900 * SECOND) }),
        fc.record({ startsAt: oneOf(OPENS_AT - SECOND, OPENS_AT + SECOND) }),
        fc.record({ currency: oneOf('CNY', 'EUR') }),
      ),
    },
    make: ({ change }, reference, saleId) => edit(reference, saleId, { terms: { ...reference.terms, ...change } }),
  },
  control: {
    weight: 1,
    draw: { action: oneOf('pause', 'resume', 'resume', 'end') },
    make: ({ action }) => (action === 'end' ? { type: 'end' } : { type: 'switch', paused: action === 'pause' }),
  },
};

const LINE_MOVES = {
  join: {
    weight: 14,
    draw: {
      buyerId: oneOf(...BUYERS),
      skus: oneOf(['x'], ['x'], ['x'], ['y'], ['x', 'y'], ['y', 'x'], ['z', 'x']),
      quantity,
      soldOutAtGate: oneOf(false, false, false, true),
    },
    make: ({ buyerId, skus, quantity, soldOutAtGate }) => ({
      type: 'join',
      placeRequest: { id: newId(), buyerId, skus, quantity, channel: '', trace: '' },
      soldOutAtGate,
    }),
  },
  leave: { weight: 2, draw: { buyerId: oneOf(...BUYERS) }, make: ({ buyerId }) => ({ type: 'leave', buyerId }) },
};

const second = (min, max) => between(min, max).map((seconds) => OPENS_AT + seconds * SECOND);
const SLOT_MOVES = {
  putSlot: {
    weight: 6,
    draw: {
      id: oneOf('early', 'late'),
      change: fc.oneof(fc.record({ startsAt: second(0, 4) }), fc.record({ endsAt: second(5, 40) })),
    },
    make({ id, change }, reference, saleId) {
      const slots = reference.terms.slots.map((slot) => (slot.id === id ? { ...slot, ...change } : slot));
      return edit(reference, saleId, { terms: { ...reference.terms, slots } });
    },
  },
  moveItem: {
    weight: 3,
    draw: { sku, slot: oneOf('early', 'late', undefined) },
    make: ({ sku, slot }, reference, saleId) =>
      edit(reference, saleId, { items: reference.items.map((item) => (item.sku === sku ? { ...item, slot } : item)) }),
  },
};

export function commandFor(move, reference, saleId) {
  const command = (MOVES[move.name] ?? LINE_MOVES[move.name] ?? SLOT_MOVES[move.name]).make(move, reference, saleId);
  // Which units a reservation may take from the line is the gate's to say, and there is no gate here.
  return command.admitted && reference.offered.has(command.request.lines[0].sku)
    ? { ...command, admitted: false }
    : command;
}

function oneMoveOf(moves) {
  return fc.oneof(
    ...Object.entries(moves).map(([name, { weight, draw }]) => ({
      weight,
      arbitrary: fc.record({ name: fc.constant(name), ...draw }),
    })),
  );
}

/** Each of `edits` is a batch of its own, which first closes the places that have ended, as the admin API does. */
function gamesOf(moves, waitlist, mostStock, edits?, moreTerms = {}) {
  const timing = {
    // Whole seconds or a millisecond off, so that commands land on deadlines and on either side of them.
    waitMs: oneOf(0, 0, 1, SECOND - 1, SECOND, SECOND, 2 * SECOND, 4 * SECOND),
    // Whether the scheduler gets to the line before the next batch.
    ...(waitlist && { served: oneOf(true, true, false) }),
  };
  const { waitMs, ...serving } = timing;
  const usual = fc.record({ waitMs, moves: fc.array(oneMoveOf(moves), { minLength: 1, maxLength: 6 }), ...serving });
  const editing = edits && fc.record({ ...timing, moves: fc.tuple(oneMoveOf(edits)), closedFirst: fc.constant(true) });
  const batch = editing ? fc.oneof({ weight: 3, arbitrary: usual }, editing) : usual;
  const terms = { limitPerBuyer: between(1, 5), lapsesPerBuyer: between(1, 3), paymentGraceSeconds: between(0, 1) };
  return fc.record({
    terms: fc.record({ ...terms, ...moreTerms }).map((drawn) => ({ ...drawn, waitlist })),
    stock: between(1, mostStock),
    batches: fc.array(batch, { maxLength: 30, size: 'max' }),
  });
}

export const games = gamesOf(MOVES, false, 6);
export const lineGames = gamesOf({ ...MOVES, ...LINE_MOVES }, true, 3);

const { putItem, removeItem, putTerms, ...NO_EDITS } = MOVES;
export const slotGames = gamesOf(
  { ...NO_EDITS, ...LINE_MOVES },
  true,
  3,
  { putItem, removeItem, putTerms, ...SLOT_MOVES },
  {
    slots: fc.constant([
      { id: 'early', startsAt: OPENS_AT, endsAt: OPENS_AT + 8 * SECOND },
      { id: 'late', startsAt: OPENS_AT + 4 * SECOND, endsAt: OPENS_AT + 20 * SECOND },
    ]),
    requirePayment: oneOf(undefined, undefined, undefined, false),
  },
);

export function openingOf({ terms, stock }) {
  const window = { startsAt: OPENS_AT, endsAt: OPENS_AT + 60 * SECOND, paymentWindowSeconds: 1 };
  const [early, late] = terms.slots ?? [];
  const items = [
    { stock, slot: early?.id },
    { sku: 'y', stock: 2, limitPerBuyer: 1, slot: late?.id },
  ];
  return defineOf(newId(), { ...window, ...terms }, items);
}
