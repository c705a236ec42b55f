import { describe, expect, it } from 'vitest';
import { NEW_BUYER } from '../../web/shared/buyer-state.ts';
import { PAGE_AGE_MS, reviewNotice, situationOf } from '../../web/shared/notice.ts';
import { pursue } from '../../web/shared/pursue.ts';
import { choicesMissed, costsTurn } from '../../web/shared/rules.ts';
import { follow } from '../../web/shared/thumb.ts';

const itemOf = (sku, available) => ({ sku, available, soldOut: available === 0 });
const factsOf = (buyer, sale = {}, phase = 'open') => ({
  phase,
  sale: { limitPerBuyer: 2, waitlist: true, items: [itemOf('red', 0), itemOf('gold', 1)], ...sale },
  buyer: { ...NEW_BUYER, ...buyer },
});

describe('a run of taps', () => {
  const box = { left: 0, top: 0, right: 100, bottom: 40 };
  const tap = (at, identity, meaning, y = 20) => ({ at, x: 50, y, control: identity && { identity, meaning, box } });
  it.each([
    ['presses a button that opens under it', [tap(0, 'a'), tap(200, 'a', 'buy'), tap(400, 'a', 'buy')], true],
    ['does not press a new meaning', [tap(0, 'a'), tap(200, 'a', 'buy'), tap(400, 'a', 'join')], false],
    ['does not press what slides under it', [tap(0, 'a'), tap(200, 'b', 'buy')], false],
    ['lasts while taps go on', [tap(0, 'a', 'buy'), tap(700), tap(1_400, 'b', 'buy')], false],
    ['ends with a pause', [tap(0, 'a', 'buy'), tap(900, 'a', 'join')], true],
    ['ends when the finger moves away', [tap(0, 'a', 'buy'), tap(100, 'b', 'buy', 60)], true],
    ['does not begin with a miss', [tap(0), tap(100, 'a', 'buy')], true],
  ])('%s', (_name, taps, presses) => {
    expect(taps.reduce(({ run }, each) => follow(run, each), {}).presses).toBe(presses);
  });
});

describe('a notice', () => {
  const soldOut = (about, more) => ({ notice: { code: 'sold_out', about, at: 0, ...more } });
  it('outlasts a page that may be older than it, but not a newer one', () => {
    expect(reviewNotice(factsOf(soldOut('gold')), PAGE_AGE_MS - 1)).toBeDefined();
    expect(reviewNotice(factsOf(soldOut('gold')), PAGE_AGE_MS)).toBeUndefined();
  });
  it('lasts as long as its cause', () => {
    expect(reviewNotice(factsOf(soldOut('red')), 60_000)).toMatchObject({ confirmed: true });
    expect(reviewNotice(factsOf(soldOut('gold', { quantity: 2 })), 60_000)).toBeDefined();
    expect(reviewNotice(factsOf(soldOut('gold', { confirmed: true })), 0)).toBeUndefined();
  });
  it('with no visible cause lasts until something happens to the buyer', () => {
    const notice = { code: 'unreachable', situation: situationOf('open', NEW_BUYER) };
    expect(reviewNotice(factsOf({ notice }), 60_000)).toBe(notice);
    expect(reviewNotice(factsOf({ notice, place: { id: 'p', status: 'WAITING' } }), 0)).toBeUndefined();
    expect(reviewNotice(factsOf({ notice }, {}, 'ended'), 0)).toBeUndefined();
  });
});

it('a purchase costs a turn only if it leaves too little of the limit', () => {
  const facts = factsOf({ place: { id: 'p', status: 'WAITING', skus: ['red'], quantity: 1 } });
  expect([1, 2].map((quantity) => costsTurn(facts, { sku: 'gold', quantity }))).toEqual([false, true]);
});

it('choices that can no longer be sent have a reason', () => {
  const chose = (sku) => ({ choices: { skus: [sku], at: 0 } });
  const draw = (stage) => ({ drawAt: new Date(1_000).toISOString(), draw: { stage } });
  expect(choicesMissed(factsOf(chose('red')))).toBeUndefined();
  expect(choicesMissed(factsOf(chose('gold'), draw('open')))).toBeUndefined();
  expect(choicesMissed(factsOf(chose('gold')))).toBe('inStock');
  expect(choicesMissed(factsOf(chose('red'), draw('open'), 'drawing'))).toBe('draw');
  expect(choicesMissed(factsOf(chose('red'), draw('drawn')))).toBe('draw');
});

it.each([
  [1_000, 'SUCCESS'],
  [60_000, 'UNKNOWN'],
])('a press that is %i ms old when its token expires ends as %s', async (ageMs, status) => {
  const client = {
    async buy(purchase, { onSend, signal }) {
      onSend({ ...purchase, token: { token: 'new' } });
      return { status: signal.aborted ? 'UNKNOWN' : 'SUCCESS', purchase };
    },
  };
  const press = { token: { token: 'old' }, pressedAt: Date.now() - ageMs };
  const outcome = await pursue(client, press, new AbortController().signal, { onSend() {}, onDoubt() {} });
  expect(outcome.status).toBe(status);
});
