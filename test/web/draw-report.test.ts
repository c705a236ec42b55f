import { describe, expect, it } from 'vitest';
import { QUICKNET } from '../../src/features/draw/chain.ts';
import { report } from '../../web/draw-check/report.ts';
import { en } from '../../web/draw-check/words.ts';
import { headToKeep, receiptToKeep } from '../../web/shared/evidence.ts';

describe('what a page keeps of a draw', () => {
  const first = { ticket: 'a', seedHash: 's', skus: ['red'], quantity: 1, round: 7 };
  const final = { ...first, headHash: 'h' };
  const removal = { ...first, removed: true };
  const again = { ...first, ticket: 'b' };
  it.each([
    ['takes the first receipt', undefined, first, 'open', first],
    ['takes the receipt that names the head', first, final, 'closed', final],
    ['takes a removal', first, removal, 'open', removal],
    ['takes a new entry', first, again, 'drawn', again],
    ['refuses a head that comes after the draw', first, final, 'drawn', first],
    ['refuses another head', final, { ...final, headHash: 'other' }, 'closed', final],
    ['refuses another ticket after the head', final, again, 'closed', final],
    ['refuses another choice', first, { ...final, skus: ['gold'] }, 'closed', first],
    ['refuses another seed', first, { ...final, seedHash: 'other' }, 'closed', first],
    ['refuses another round', first, { ...final, round: 8 }, 'closed', first],
    ['outlasts the place', first, undefined, 'drawn', first],
  ])('%s', (_, kept, receipt, stage, expected) => {
    expect(receiptToKeep(kept, { status: 'ENTERED', receipt }, stage)).toBe(expected);
  });

  it('forgets the receipt of a buyer who left in time', () => {
    expect(['open', 'drawn'].map((stage) => receiptToKeep(first, { status: 'LEFT' }, stage))).toEqual([
      undefined,
      first,
    ]);
  });

  it('keeps the first head of a closed draw, unless nobody entered and it is held again', () => {
    const head = { places: 2, seedHash: 's' };
    const saleWith = (stage, head) => ({ draw: { stage, head, seedHash: head.seedHash } });
    const kept = headToKeep(undefined, saleWith('closed', head), 5);
    expect(kept).toEqual({ head, seenAt: 5 });
    expect(headToKeep(undefined, saleWith('drawn', head), 5)).toBeUndefined();
    const next = saleWith('closed', { places: 3, seedHash: 'other' });
    expect(headToKeep(kept, next, 9)).toBe(kept);
    expect(headToKeep({ head: { ...head, places: 0 }, seenAt: 5 }, next, 9)).toEqual({
      head: next.draw.head,
      seenAt: 9,
    });
  });
});

describe("a verdict in a buyer's words", () => {
  const beacon = { chainHash: QUICKNET.hash, dueAt: new Date(100).toJSON(), late: false };
  const reportOn = (more, evidence) => {
    const verdict = { saleId: 'x', places: 5, winners: 1, removed: 0, findings: [], beacon, receipt: null, ...more };
    return report({ sale: { id: 'x' }, verdict, ...evidence }, { tag: 'en', locale: 'en', titleOf: String });
  };

  it.each([
    ['unsteered', beacon, 99],
    ['noHead', beacon, 100],
    ['noHead', beacon, undefined],
    ['lateHead', { ...beacon, late: true }, 99],
    ['ownChain', { ...beacon, chainHash: 'other' }, 99],
    ['noBeacon', null, undefined],
  ])('says of steering: %s', (said, beacon, seenAt) => {
    const [shows, cannot] = reportOn({ beacon }, { keptHead: seenAt && { seenAt } }).lists;
    expect(shows.sentences).toEqual([en.shows.sums, ...(said === 'unsteered' ? [en.shows.unsteered] : [])]);
    expect(cannot.sentences.slice(0, 2)).toEqual([en.cannot.noReceipt, en.cannot[said] ?? en.cannot.people]);
  });

  it('vouches for an entry only with a receipt from before the draw', () => {
    const shown = (receiptIsEarly) =>
      reportOn({ receipt: { rank: 2, won: null } }, { receiptIsEarly }).lists[0].sentences;
    expect([shown(true), shown(false)]).toEqual([[en.shows.sums, en.shows.seed, en.shows.entry], [en.shows.sums]]);
  });

  it("fails another sale's proof", () => {
    expect(reportOn({ saleId: 'y' })).toMatchObject({ title: en.fails, lists: [{ sentences: [en.fault.otherSale] }] });
  });
});
