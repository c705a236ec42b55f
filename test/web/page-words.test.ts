import { describe, expect, it } from 'vitest';
import { basketFault, sellsBaskets } from '../../web/shared/basket.ts';
import { NEW_BUYER } from '../../web/shared/buyer-state.ts';
import { deedMessage, obstacles } from '../../web/shared/messages.ts';
import { reviewNotice, situationOf } from '../../web/shared/notice.ts';
import { basketOffer, offerOf } from '../../web/shared/offer.ts';
import { roomView } from '../../web/shared/room.ts';
import { changesAround, phaseOf } from '../../web/shared/rules.ts';
import { headline, milestone } from '../../web/shared/sentences.ts';
import { firstSlotShown } from '../../web/shared/slots.ts';
import { en } from '../../web/shared/words/en.ts';

const MINUTE = 60_000;
const at = (minutes) => new Date(minutes * MINUTE).toISOString();
const itemOf = (sku, available, more?) => ({ sku, title: sku, price: 1, available, soldOut: available === 0, ...more });

/** A signed-in buyer, at this minute of a sale that runs from minute 10 to minute 100. */
function sceneAt(minute, fields, buyer = {}) {
  const sale = { startsAt: at(10), endsAt: at(100), limitPerBuyer: 4, items: [itemOf('red', 5)], ...fields };
  const now = minute * MINUTE;
  return {
    sale,
    phase: phaseOf(sale, now),
    reached: changesAround(sale, now).reached,
    feed: { now: () => now },
    visit: { login: { claims: ['sub'], expiresAt: 200 * MINUTE } },
    buyer: { ...NEW_BUYER, token: {}, ...buyer },
    say: en,
    locale: 'en',
  };
}

describe('slots', () => {
  const slots = [
    { id: 'late', startsAt: at(50), endsAt: at(60) },
    { id: 'early', startsAt: at(10), endsAt: at(20) },
  ];
  const items = [itemOf('red', 5, { slot: 'early' }), itemOf('gold', 5, { slot: 'late' })];
  it.each([
    [0, 'scheduled', 5, 'early', ['Not open yet', 'Not open yet']],
    [5, 'presale', 10, 'early', ['Buy now', 'Not open yet']],
    [10, 'open', 100, 'early', ['Buy now', 'Not open yet']],
    [20, 'scheduled', 50, 'late', ['Ended', 'Not open yet']],
    [50, 'open', 100, 'late', ['Ended', 'Buy now']],
    [60, 'ended', undefined, 'late', ['Ended', 'Ended']],
  ])('at minute %i are %s', (minute, stage, next, tab, labels) => {
    const scene = sceneAt(minute, { slots, items, presaleStartsAt: at(5) });
    expect([headline(scene), milestone(scene)?.time]).toEqual([stage, next && at(next)]);
    expect(firstSlotShown(scene, 'early').id).toBe(tab);
    expect(items.map((item) => offerOf(scene, item).label)).toEqual(labels);
  });
});

describe('the waiting room', () => {
  const room = { opensAt: at(5) };
  const waiting = (position, waitSeconds, more?) => ({ turn: { stage: 'waiting', position, waitSeconds, ...more } });
  it.each([
    ['closed', 0, {}, { turn: { stage: 'closed' } }],
    ['entering', 5, {}, { turn: { stage: 'closed' } }],
    ['early', 9, {}, { turn: { stage: 'early' } }],
    ['skips', 9, {}, { turn: { stage: 'early', turnAt: at(10) } }],
    ['shuffling', 10, {}, { turn: { stage: 'early' } }],
    ['paused', 11, { state: 'PAUSED' }, waiting(2, 9)],
    ['soldOut', 11, {}, waiting(2, 9, { room: { soldOut: true } })],
    ['waitlist', 11, { waitlist: true, items: [itemOf('red', 0)] }, waiting(2, 9)],
    ['turn', 11, {}, { turn: { stage: 'admitted' } }],
    [undefined, 11, {}, { turn: { stage: 'admitted' }, orders: [{}] }],
    [undefined, 100, {}, waiting(2, 9)],
  ])('has the stage %s at minute %i', (stage, minute, sale, buyer) => {
    expect(roomView(sceneAt(minute, { room, ...sale }, buyer))?.stage).toBe(stage);
  });

  it('rounds a wait up, gives none while paused, and warns of little stock and a short login', () => {
    const summary = (seconds, sale?) => roomView(sceneAt(11, { room, ...sale }, waiting(1_201, seconds))).summary;
    expect([59, 61, 1_000, 6_000].map((seconds) => summary(seconds).split(' · ')[1])).toEqual([
      '< 1 min',
      '~2 min',
      '~20 min',
      '~2 h',
    ]);
    expect(summary(61, { state: 'PAUSED' })).toBe('1,200 ahead');
    const scarce = (position) => roomView(sceneAt(11, { room }, waiting(position, 9))).hint === en.room.scarce;
    expect([5, 6].map(scarce)).toEqual([false, true]);
    expect([60, 12_000].map((seconds) => obstacles(sceneAt(11, { room }, waiting(9, seconds))).length)).toEqual([0, 1]);
  });
});

describe('a basket', () => {
  const items = [itemOf('adult', 9), itemOf('child', 2, { requires: ['adult'] }), itemOf('vip', 0), itemOf('bus', 9)];
  const linesOf = (units) => Object.entries(units).map(([sku, quantity]) => ({ sku, quantity }));
  const holding = (units, more?) =>
    sceneAt(11, { items, linesPerOrder: 2 }, { basket: { lines: linesOf(units) }, ...more });

  it.each([
    [{ adult: 2, child: 2 }, undefined],
    [{ child: 1 }, 'To buy child, also add adult.'],
    [{ adult: 1, child: 3 }, 'child: only 2 left. Choose a smaller quantity.'],
    [{ adult: 3, child: 2 }, 'child takes you over your limit.'],
    [{ vip: 1 }, 'vip has sold out. Remove it to go on.'],
    [{ old: 1 }, 'old is no longer on sale. Remove it to go on.'],
    [{ adult: 1, child: 1, bus: 1 }, 'An order can have only 2 different items.'],
  ])('of %j is told: %s', (units, fault) => {
    expect(basketFault(holding(units))).toBe(fault);
    expect(basketOffer(holding(units)).action).toBe(fault ? undefined : 'buy');
  });

  it('is sold out when only add-ons are left, unless they can go with each other', () => {
    const [adult, child] = [itemOf('adult', 0), items[1]];
    const toy = itemOf('toy', 5, { requires: ['child'] });
    expect(headline(sceneAt(11, { items: [adult, child, toy] }))).toBe('soldOut');
    expect(headline(sceneAt(11, { items: [adult, { ...child, requires: ['adult', 'toy'] }, toy] }))).toBe('open');
    expect(headline(sceneAt(11, { items }), [child])).toBe('open');
  });

  it('takes no more than an order can have, and is absent from a simple sale', () => {
    expect(offerOf(holding({ adult: 1, child: 1 }), items[3], true)).toEqual({ label: 'Basket is full' });
    expect(offerOf(holding({ adult: 3 }), items[3], true)).toMatchObject({ action: 'add', most: 1 });
    expect(offerOf(holding({}), items[1])).toEqual({ label: 'Not sold alone' });
    expect([{ items }, { linesPerOrder: 2 }].map((sale) => sellsBaskets(sceneAt(11, sale).sale))).toEqual([
      false,
      false,
    ]);
  });

  it('has refusals that name the item, and that outlast a page which cannot see a pool', () => {
    const units = { adult: 2, child: 2 };
    const refused = (why) =>
      holding(units, {
        notice: { about: '', lines: linesOf(units), at: 0, situation: situationOf('open', NEW_BUYER), ...why },
      });
    const text = (why) => deedMessage(refused(why)).text;
    expect(text({ code: 'limit_reached', limit: 'item', sku: 'child', allowance: 1 })).toBe(
      'child: You can order only 1 more.',
    );
    expect(text({ code: 'limit_reached', limit: 'person', sku: 'child', allowance: 0 })).toMatch(
      /^Accounts with.*used up/,
    );
    expect(text({ code: 'sold_out' })).toBe('Nothing was ordered. There isn’t enough left for this basket.');
    expect(reviewNotice(refused({ code: 'sold_out', sku: 'child' }), MINUTE)).toBeDefined();
  });
});
