// The operator has the seed and the signing key, and has seen the round. The entrant has public data and one receipt.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { QUICKNET } from '../../../src/features/draw/chain.ts';
import { DrawSigner } from '../../../src/features/draw/signer.ts';
import { verifyDraw } from '../../../src/features/draw/verify/index.ts';
import { launch, tempFolder } from '../../support/program.ts';
import { streamOf } from './beacon-draws.ts';
import { H, proofFor, toText } from './second-opinion.ts';
import { DRAW_AT, PLACES, placeOf, ROUND, signedDraw } from './signed-draw.ts';
import { CHAIN, INFO, signRound } from './test-chain.ts';

const honest = signedDraw();
const [mine, other, ...rest] = PLACES;
const [atEntry, afterHead] = [honest.receiptAtEntry(mine), honest.receiptAfterHead(mine)];
const check = (rows, saved) => verifyDraw(streamOf(toText(rows)), { chain: CHAIN, ...saved });
const codes = async (rows, saved) => (await check(rows, saved)).findings.map(({ code }) => code);

const CHEATS = [
  ["drops another's place", { places: [mine, ...rest] }, 'list_changed'],
  ['adds a place', { places: [...PLACES, placeOf(99)] }, 'list_changed'],
  ['changes a place', { places: [mine, { ...other, skus: ['金'] }, ...rest] }, 'list_changed'],
  ['marks a place as removed', { places: [mine, { ...other, removed: true }, ...rest] }, 'list_changed'],
  ['swaps the round', { round: ROUND + 1 }, 'round_swapped'],
  ['swaps the round and the time with it', { round: ROUND + 1, drawAt: DRAW_AT + 3_000 }, 'round_swapped'],
  ["changes an item's stock", { stock: honest.head.stock.map((each) => ({ ...each, units: 1 })) }, 'stock_changed'],
  ["changes a pool's stock", { pools: [{ id: 'hall', units: 4 }] }, 'stock_changed'],
  ['changes the seed', { seed: H('a luckier seed') }, 'seed_not_on_receipt'],
  ['signs with another key', { signer: new DrawSigner(Buffer.alloc(32, 2)) }, 'key_mismatch'],
];

it('passes an honest draw, and says what it was compared with', async () => {
  const shares = [];
  expect(await check(honest.rows, { receipt: afterHead, onProgress: (share) => shares.push(share) })).toMatchObject({
    ok: true,
    places: 9,
    removed: 1,
    winners: 3,
    comparedWith: ['receipt', 'head'],
    beacon: { round: ROUND, late: false },
  });
  expect([shares[0] < 1, shares.at(-1)]).toEqual([true, 1]);
  expect(await check(honest.rows, { receipt: atEntry })).toMatchObject({ ok: true, comparedWith: ['receipt'] });
  expect(await check(signedDraw({ signedAt: DRAW_AT + 63_000 }).rows)).toMatchObject({ beacon: { late: true } });
  await expect(check(honest.rows, { signal: AbortSignal.abort() })).rejects.toThrow('aborted');
  await expect(check(honest.rows, { head: honest.rows[0] })).rejects.toThrow('made after the round');
  await expect(check(honest.rows, { head: { draw: { stage: 'open' } } })).rejects.toThrow('had no head');
});

it.each(CHEATS)('catches an operator who %s after the head', async (_, changes, code) => {
  const { rows } = signedDraw(changes);
  expect(await codes(rows, { head: honest.head, receipt: atEntry })).toContain(code);
  expect(await codes(rows, { receipt: afterHead })).toContain('head_changed');
});

it("catches what is done to the entrant's own place, from the receipt alone", async () => {
  const withMine = (...places) => signedDraw({ places: [...places, other, ...rest] }).rows;
  expect(await codes(withMine(), { receipt: atEntry })).toEqual(['receipt_missing']);
  expect(await codes(withMine({ ...mine, quantity: 2 }), { receipt: atEntry })).toEqual(['receipt_mismatch']);
  const removed = withMine({ ...mine, removed: true });
  expect(await check(removed, { receipt: atEntry })).toMatchObject({ ok: true, receipt: { removed: true } });
  expect(await codes(removed, { receipt: afterHead })).toEqual(['head_changed', 'receipt_mismatch']);
  const removal = honest.receiptAtEntry({ ...mine, removed: true });
  expect(await codes(withMine(), { receipt: removal })).toEqual(['receipt_missing']);
  expect(await codes(honest.rows, { receipt: removal })).toEqual(['receipt_mismatch']);
});

it('catches randomness that the operator chose, from the proof alone', async () => {
  expect(await codes(signedDraw({ roundSignature: signRound(ROUND + 1) }).rows)).toEqual(['round_forged']);
  expect(await codes(signedDraw({ round: ROUND - 100 }).rows)).toEqual(['wrong_round']);
  expect(await codes(honest.rows, { chain: undefined })).toEqual(['chain_unknown']);
  const posing = { ...CHAIN, hash: QUICKNET.hash };
  expect(await codes(signedDraw({ chain: posing }).rows, { chain: posing })).toContain('round_forged');
  expect(await codes(proofFor(honest.rows[0], rest))).toEqual(['head_not_signed']);
});

it('catches a proof that leaves the beacon out', async () => {
  const { algorithm, saleId, seed, stock, pools } = honest.rows[0];
  const rows = proofFor({ algorithm, saleId, seed, stock, pools }, PLACES);
  expect(await codes(rows)).toEqual([]);
  expect(await codes(rows, { receipt: atEntry })).toEqual(['round_swapped']);
  expect(await codes(rows, { head: honest.head })).toEqual(['round_swapped']);
});

it('lets no altered receipt or head accuse an honest shop', async () => {
  const { signature, ...unsigned } = atEntry;
  for (const receipt of [unsigned, { ...atEntry, ...placeOf(99) }, { ...atEntry, key: 'f'.repeat(64) }]) {
    expect(await codes(honest.rows, { receipt })).toEqual(['receipt_not_signed']);
  }
  expect(await codes(honest.rows, { head: { ...honest.head, places: 8 } })).toEqual(['head_not_signed']);
});

it('is caught by `spillway draw verify`', { tags: 'slow' }, async () => {
  const cwd = tempFolder();
  const files = { receipt: atEntry, page: { draw: { stage: 'closed', head: honest.head } }, chain: INFO };
  for (const [name, value] of Object.entries(files)) {
    writeFileSync(join(cwd, name), `\ufeff${JSON.stringify(value, null, 2).replaceAll('\n', '\r\n')}`);
  }
  const run = (rows, options = '--receipt receipt --head page --chain chain') => {
    writeFileSync(join(cwd, 'proof'), toText(rows));
    return launch(`draw verify proof ${options}`.split(' '), { cwd, env: {} }).exited;
  };
  expect(await run(honest.rows)).toMatchObject({ code: 0, stdout: expect.stringContaining('matches the head') });
  const everything = { places: [mine, placeOf(99), ...rest], round: ROUND + 1, pools: [{ id: 'hall', units: 4 }] };
  const caught = await run(signedDraw(everything).rows);
  expect(caught).toMatchObject({
    code: 2,
    stdout: expect.stringMatching(/round_swapped.*list_changed.*stock_changed/s),
  });
  const mixedUp = await run(honest.rows, '--head receipt');
  expect(mixedUp).toMatchObject({ code: 1, stderr: expect.stringContaining("receipt is not a draw's head") });
});
