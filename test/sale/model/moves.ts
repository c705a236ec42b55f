// The random part of a game. A move is drawn blind, and becomes a command once the reference can say what exists.
import fc from 'fast-check';
import { personNamed } from '../../../src/sale/holders.ts';
import { defineOf, linesOf, newId, requestOf } from '../../support/model.ts';

export const BUYERS = ['ann', 'bob', 'cy', 'dee', 'eli'];
const [PHONES, CARDS] = ['pqrs', 'cdefg'].map((names) => [...names].map((name) => personNamed(name.repeat(43))));
export const HOLDERS = [...BUYERS, ...PHONES, ...CARDS];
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
  return results.at(-1 - (index % results.length)) ?? { ...requestOf('ann'), payBy: 0 };
};
const on = (type, reference, index) => ({ type, orderId: pick(reference, index).id, actor: 'admin' });
const edit = ({ terms, items, pools }, saleId, changes) => ({
  type: 'define',
  saleId,
  definition: { terms, items, pools, ...changes },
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
      const known = pick(reference, back);
      const { id, buyerId, persons, requested = known.lines } = known;
      const lines = requested.map(({ sku, quantity }) => ({ sku, quantity: quantity + (admitted ? 0 : more) }));
      const request = requestOf(buyerId, { id, persons, lines: lines.reverse() });
      return { type: 'buy', request, admitted, veto: admitted ? undefined : veto };
    },
  },
  pay: {
    weight: 8,
    draw: { back, paymentId: oneOf('p1', 'p2', 'p3'), off: oneOf(undefined, 0, 0, 0, -1, 1) },
    make({ back, paymentId, off }, reference) {
      const due = pick(reference, back).lines.reduce(
        (sum, { unitPrice = 1, quantity }) => sum + unitPrice * quantity,
        0,
      );
      const amount = off === undefined ? undefined : due + off;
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
  remove: {
    weight: 1,
    draw: { buyerIds: fc.subarray(BUYERS, { minLength: 1, maxLength: 2 }) },
    make: ({ buyerIds }) => ({ type: 'remove', buyerIds, reason: 'a bot' }),
  },
};

const lineClosesAt = oneOf(undefined, undefined, OPENS_AT + 6 * SECOND, OPENS_AT + 15 * SECOND);
const putLineEnd = {
  weight: 1,
  draw: { lineClosesAt },
  make: ({ lineClosesAt }, reference, saleId) =>
    edit(reference, saleId, { terms: { ...reference.terms, lineClosesAt } }),
};

const basket = oneOf(
  ...[{ x: 1 }, { x: 2 }, { y: 1 }, { z: 1 }, { z: 2 }, { extra: 1 }, { x: 1, y: 1 }, { x: 2, z: 1 }, { z: 1, y: 1 }],
  ...[
    { extra: 1, x: 1 },
    { z: 1, extra: 1 },
    { z: 2, y: 1, x: 1 },
    { x: 1, z: 1, extra: 2 },
  ],
).map(linesOf);
/** For each line of an order in turn, some of its units, all of them, too many, or none. */
const shares = fc.array(oneOf(0, 1, 1, 2), { minLength: 3, maxLength: 3 });
const partOf = ({ lines }, shares) => {
  const part = lines.map(({ sku }, index) => ({ sku, quantity: shares[index] })).filter(({ quantity }) => quantity);
  return part.length > 0 ? part : linesOf({ x: 1 });
};

const BASKET_MOVES = {
  buyBasket: {
    weight: 14,
    draw: { buyerId: oneOf(...BUYERS), lines: basket, admitted: fc.boolean() },
    make: ({ buyerId, lines, admitted }) => ({ type: 'buy', request: requestOf(buyerId, { lines }), admitted }),
  },
  reduce: {
    weight: 5,
    draw: { back, shares },
    make: ({ back, shares }, reference) => ({
      ...on('reduce', reference, back),
      lines: partOf(pick(reference, back), shares),
    }),
  },
  refundLines: {
    weight: 5,
    draw: { back, shares, refundId: oneOf('r1', 'r2', 'r3'), restock: fc.boolean(), amount: oneOf(undefined, 0, 600) },
    make: ({ back, shares, refundId, restock, amount }, reference) => ({
      ...on('refund', reference, back),
      ...{ refundId, restock, amount, lines: partOf(pick(reference, back), shares) },
    }),
  },
};

const POOL_MOVES = {
  putPool: {
    weight: 3,
    draw: { id: oneOf('hall', 'floor'), stock: between(0, 8) },
    make: ({ id, stock }, reference, saleId) =>
      edit(reference, saleId, { pools: reference.pools.map((pool) => (pool.id === id ? { id, stock } : pool)) }),
  },
  movePools: {
    weight: 1,
    draw: { sku, pools: oneOf(['hall'], ['floor'], ['hall', 'floor']) },
    make: ({ sku, pools }, reference, saleId) =>
      edit(reference, saleId, { items: reference.items.map((item) => (item.sku === sku ? { ...item, pools } : item)) }),
  },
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

const ALL_MOVES = { ...MOVES, ...LINE_MOVES, ...BASKET_MOVES, ...POOL_MOVES, ...SLOT_MOVES, putLineEnd };

export function commandFor(move, reference, saleId) {
  const command = ALL_MOVES[move.name].make(move, reference, saleId);
  const asking = command.request ?? command.placeRequest;
  if (asking && reference.terms.limitBy) asking.persons ??= move.persons;
  // Which units a reservation may take from the line is the gate's to say, and there is no gate here.
  return command.admitted && asking.lines.some(({ sku }) => reference.offered.has(sku))
    ? { ...command, admitted: false }
    : command;
}

const persons = fc.tuple(oneOf(...PHONES), oneOf(...CARDS));

function oneMoveOf(moves, more = {}) {
  return fc.oneof(
    ...Object.entries(moves).map(([name, { weight, draw }]) => ({
      weight,
      arbitrary: fc.record({ name: fc.constant(name), ...draw, ...more }),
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
  const move = oneMoveOf(moves, moreTerms.limitBy && { persons });
  const usual = fc.record({ waitMs, moves: fc.array(move, { minLength: 1, maxLength: 6 }), ...serving });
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
export const lineGames = gamesOf({ ...MOVES, ...LINE_MOVES, putLineEnd }, true, 3, undefined, { lineClosesAt });

const { putItem, removeItem, putTerms, ...NO_EDITS } = MOVES;
const EDITS = { putItem, removeItem, putTerms, ...SLOT_MOVES };
const slots = fc.constant([
  { id: 'early', startsAt: OPENS_AT, endsAt: OPENS_AT + 8 * SECOND },
  { id: 'late', startsAt: OPENS_AT + 4 * SECOND, endsAt: OPENS_AT + 20 * SECOND },
]);
const requirePayment = oneOf(undefined, undefined, undefined, false);
export const slotGames = gamesOf({ ...NO_EDITS, ...LINE_MOVES }, true, 3, EDITS, { slots, requirePayment });

const BASKET_TERMS = {
  linesPerOrder: fc.constant(3),
  limitPerBuyer: between(3, 8),
  limitBy: oneOf(undefined, ['phone', 'card']),
};
const withPools = (games) => games.map((game) => ({ ...game, pooled: true }));

/** Baskets and persons, with a waitlist and slots. */
export const basketGames = gamesOf({ ...NO_EDITS, ...LINE_MOVES, ...BASKET_MOVES }, true, 4, EDITS, {
  ...BASKET_TERMS,
  slots,
  requirePayment,
});
export const poolGames = withPools(
  gamesOf({ ...MOVES, ...BASKET_MOVES, ...POOL_MOVES }, false, 6, undefined, BASKET_TERMS),
);

// The line is served after every command. So nobody pauses it, and no gate has reserved the units that are on sale.
const { control, ...UNPAUSED } = MOVES;
const join = { ...LINE_MOVES.join, draw: { ...LINE_MOVES.join.draw, soldOutAtGate: oneOf(false) } };
const oneByOne = ({ waitMs, moves }) =>
  moves.map((move, index) => ({ waitMs: index === 0 ? waitMs : 0, moves: [move], served: true }));
export const poolLineGames = withPools(
  gamesOf({ ...UNPAUSED, ...LINE_MOVES, join, ...BASKET_MOVES, ...POOL_MOVES }, true, 3, undefined, BASKET_TERMS),
).map((game) => ({ ...game, batches: game.batches.flatMap(oneByOne).slice(0, 40) }));

export function openingOf({ terms, stock, pooled }) {
  const window = { startsAt: OPENS_AT, endsAt: OPENS_AT + 60 * SECOND, paymentWindowSeconds: 1 };
  const [early, late] = terms.slots ?? [];
  const inPools = (...pools) => pooled && { pools };
  const items = [
    { stock, slot: early?.id, ...inPools('hall') },
    { sku: 'y', stock: 2, limitPerBuyer: 1, slot: late?.id, ...inPools('hall', 'floor') },
    { sku: 'z', price: 300, stock: pooled ? undefined : 4, ...inPools('floor') },
    { sku: 'extra', price: 100, stock: 4, requires: ['x'] },
  ];
  const pools = [
    { id: 'hall', stock: stock + 1 },
    { id: 'floor', stock: 4 },
  ];
  return defineOf(newId(), { ...window, ...terms }, items.slice(0, terms.linesPerOrder ? 4 : 2), pooled && pools);
}
