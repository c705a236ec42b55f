import { createPublicKey, verify } from 'node:crypto';
import { expect, it, onTestFinished } from 'vitest';
import { createClient } from '../../../src/client/index.ts';
import { verifyDraw } from '../../../src/features/draw/verify/index.ts';
import { commitBatch } from '../../../src/ledger/commit/commit-batch.ts';
import { readStockedSale } from '../../../src/ledger/sales.ts';
import { decide } from '../../../src/sale/decide.ts';
import { figureOf, scrape } from '../../platform/telemetry/scrape.ts';
import {
  ADMIN_KEY,
  bodyOf,
  eventually,
  expectProblem,
  item,
  SKU,
  saleDefinition,
  secondsFromNow,
} from '../../support/api.ts';
import { launch, tempFolder } from '../../support/program.ts';
import { eachSetup } from '../../support/setups.ts';
import { inLine, NO_SCHEDULER } from '../line/calls.ts';
import { enterBefore, pastDrawAt, removeBefore, streamOf } from './beacon-draws.ts';
import { H, proofFor, textOfHead, textOfReceipt, toRows, toText } from './second-opinion.ts';
import { CHAIN, signRound, startRelay } from './test-chain.ts';

const BUYERS = ['ann', 'bob', 'cy', 'dee', 'eve', 'bot'];
const iso = (time) => new Date(time).toISOString();
const pageOf = async (api, sale) => bodyOf(await api.get(`/seckill/sales/${sale.id}`));
const drawWhen = (api, sale, expected) =>
  eventually(async () => {
    const { draw } = await pageOf(api, sale);
    expect(draw).toMatchObject(expected);
    return draw;
  });
const HAS_HEAD = { stage: 'closed', head: { signature: expect.any(String) } };
const proofOf = async (url, sale) => new Response(await createClient({ url }).drawProof(sale.id)).text();

function isSigned(text, { key, signature }) {
  const jwk = { kty: 'OKP', crv: 'Ed25519', x: Buffer.from(key, 'hex').toString('base64url') };
  return verify(null, Buffer.from(text), createPublicKey({ key: jwk, format: 'jwk' }), Buffer.from(signature, 'hex'));
}

async function awayRelay() {
  const relay = await startRelay(() => undefined);
  onTestFinished(relay.stop);
  return relay;
}

/** A draw of two units that is due, with five entrants and one removed place. */
async function dueDraw({ api, app }, fields = {}) {
  const drawAt = pastDrawAt();
  const times = { startsAt: iso(drawAt - 60_000), drawAt: iso(drawAt) };
  const sale = await api.createSale({ mode: 'draw', beacon: 'drand', stock: 2, ...times, ...fields });
  await enterBefore(app.parts.database, sale.id, drawAt, BUYERS, [SKU]);
  await removeBefore(app.parts.database, sale.id, drawAt, 'bot');
  return sale;
}

eachSetup(
  'a draw with a beacon',
  ({ start }) => {
    it('publishes its head, waits while the beacon is away, and then uses the round that it named', {
      tags: 'slow',
    }, async () => {
      const relay = await awayRelay();
      const first = await start({ ...NO_SCHEDULER, ...relay.env });
      const pooled = { items: [item(SKU, { stock: undefined, pools: ['hall'] })], pools: [{ id: 'hall', stock: 2 }] };
      const sale = await dueDraw(first, pooled);
      const { beacon, key, seedHash } = (await pageOf(first.api, sale)).draw;
      const { receipt: early } = await inLine(first.api, sale, 'ann').place();
      expect(early).toMatchObject({ key, round: beacon.round, chainHash: CHAIN.hash });
      // No scheduler has closed the draw, but its round is public already.
      const restocked = { ...sale.definition, pools: [{ id: 'hall', stock: 3 }] };
      expectProblem(await first.api.admin('PUT', `/admin/sales/${sale.id}`, restocked), 409, 'edit_refused');
      await first.stop();

      const { api, url, app } = await start(relay.env);
      const { head } = await drawWhen(api, sale, HAS_HEAD);
      expect(head).toMatchObject({ places: 5, removed: 1, round: beacon.round, pools: [{ id: 'hall', units: 2 }] });
      await eventually(() => expect(relay.asked.length).toBeGreaterThan(0));
      const waited = async () => figureOf(await scrape(api), 'spillway_beacon_wait_seconds');
      // The round was due a minute after `drawAt`, which was two minutes ago.
      expect(await waited()).toBeGreaterThan(55);
      const page = await pageOf(api, sale);
      expect(page).toMatchObject({ beacon: 'drand', draw: { stage: 'closed' } });
      expect(JSON.stringify(page)).not.toContain((await readStockedSale(app.parts.database, sale.id)).draw.seed);
      const places = await Promise.all(BUYERS.map((id) => inLine(api, sale, id).place()));
      const receipts = places.map((place) => place.receipt);
      expect(receipts[0]).toEqual({ ...early, headHash: H(textOfHead(head)), signature: expect.any(String) });
      expect(isSigned(textOfHead(head), head)).toBe(true);
      for (const receipt of [early, ...receipts]) expect(isSigned(textOfReceipt(receipt), receipt)).toBe(true);

      relay.comeBack();
      await drawWhen(api, sale, { stage: 'drawn', head });
      expect(await waited()).toBe(0);
      expect(new Set(relay.asked)).toEqual(new Set([`/${CHAIN.hash}/public/${beacon.round}`]));
      const proof = await proofOf(url, sale);
      const [heading, ...list] = toRows(proof);
      expect(heading).toMatchObject({ ...head, algorithm: 'spillway-draw-2', roundSignature: signRound(beacon.round) });
      expect(toText(proofFor(heading, list))).toBe(proof);
      const check = (receipt) => verifyDraw(streamOf(proof), { receipt, head: page, seedHash, chain: CHAIN });
      const mine = list.find(({ ticket }) => ticket === early.ticket);
      expect(await check(places[0])).toMatchObject({
        ok: true,
        winners: 2,
        receipt: { rank: mine.rank, won: mine.won },
      });
      expect(await check(receipts[5])).toMatchObject({ ok: true, removed: 1, receipt: { removed: true, rank: null } });

      const winners = places.filter(({ receipt }) => list.some(({ ticket, won }) => won && ticket === receipt.ticket));
      await eventually(async () => expect(await api.orders(sale)).toHaveLength(2));
      expect((await api.orders(sale)).map(({ id }) => id).sort()).toEqual(winners.map(({ id }) => id).sort());
      await api.cleanAudit(sale);
    });
  },
  { autostart: false },
);

eachSetup(
  'the round of a draw',
  ({ start, spawn }) => {
    it('is fixed when the sale is published, and is not asked for before it is due', { tags: 'slow' }, async () => {
      const relay = await awayRelay();
      const first = await start(relay.env);
      const fields = { mode: 'draw', beacon: 'drand', drawAt: secondsFromNow(600) };
      const [sale, draft] = [
        await first.api.createSale(fields),
        await first.api.createSale({ ...fields, visibility: 'draft' }),
      ];
      const { draw } = await pageOf(first.api, sale);
      const gapMs = Date.parse(draw.beacon.dueAt) - Date.parse(fields.drawAt);
      expect([gapMs >= 60_000, gapMs < 63_000]).toEqual([true, true]);

      const [soon, plain] = [
        await first.api.createSale(fields),
        await first.api.createSale({ ...fields, beacon: undefined }),
      ];
      const atDrawTime = (state, commands) => decide(state, commands, Date.parse(fields.drawAt));
      for (const { id } of [soon, plain])
        await commitBatch(first.app.parts.database, atDrawTime, id, [{ type: 'closeDraw' }]);
      await drawWhen(first.api, soon, HAS_HEAD);
      expect(Object.keys(await drawWhen(first.api, plain, { stage: 'drawn' }))).toEqual(['stage', 'seedHash']);
      await first.stop();
      expect(relay.asked).toEqual([]);

      // The settings now name quicknet.
      const { api } = await start(NO_SCHEDULER);
      const published = await api.updateSale(draft, { visibility: 'public' });
      expect(published.draw.beacon.chain.hash).toMatch(/^52db9ba7/);
      const moved = await api.updateSale(sale, { drawAt: iso(Date.parse(fields.drawAt) + 30_000) });
      expect(moved.draw).toMatchObject({ key: draw.key, beacon: { chain: CHAIN, round: draw.beacon.round + 10 } });
      await inLine(api, sale).join();
      const put = (definition) => api.admin('PUT', `/admin/sales/${sale.id}`, definition);
      expectProblem(await put({ ...sale.definition, beacon: undefined }), 409, 'edit_refused', { field: 'beacon' });
      expectProblem(await put(saleDefinition({ beacon: 'drand' })), 400, 'invalid_request', { field: 'beacon' });
      const signature = signRound(moved.draw.beacon.round);
      expectProblem(
        await api.admin('POST', `/admin/sales/${sale.id}/draw/beacon`, { signature }),
        409,
        'invalid_state',
      );
    });

    it('can be pasted by an operator, who cannot paste another', { tags: 'slow' }, async () => {
      const env = { ...(await awayRelay()).env, SPILLWAY_BEACON_URL: 'none' };
      const first = await start({ ...NO_SCHEDULER, ...env });
      const sale = await dueDraw(first);
      await first.stop();
      const { api, url } = await start(env);
      const { round } = (await drawWhen(api, sale, HAS_HEAD)).beacon;
      const paste = (body) => api.admin('POST', `/admin/sales/${sale.id}/draw/beacon`, body);
      const next = { signature: signRound(round + 1) };
      expectProblem(await paste(next), 400, 'invalid_request', { field: 'signature' });
      expectProblem(await paste({ ...next, round: round + 1 }), 400, 'invalid_request', { field: 'round' });
      const shell = { cwd: tempFolder(), env: { SPILLWAY_URL: url, SPILLWAY_ADMIN_KEY: ADMIN_KEY } };
      expect((await launch(['sale', 'show', sale.id], shell).exited).stdout).toMatch(new RegExp(`round +${round}\n`));
      const pasted = await launch(['draw', 'beacon', sale.id, ` "${signRound(round).toUpperCase()}" `], shell).exited;
      expect(pasted).toMatchObject({ code: 0, stdout: expect.stringContaining(`signature of round ${round}`) });
      await drawWhen(api, sale, { stage: 'drawn' });
      bodyOf(await paste({ round, randomness: '', signature: signRound(round) }));
      expect(await verifyDraw(streamOf(await proofOf(url, sale)), { chain: CHAIN })).toMatchObject({
        ok: true,
        winners: 2,
      });
    });

    it('is still the one after the waiting process is killed', { tags: 'slow' }, async () => {
      const relay = await awayRelay();
      const first = await start({ ...NO_SCHEDULER, ...relay.env });
      const sale = await dueDraw(first);
      await first.stop();
      const doomed = await spawn(relay.env);
      const { head } = await drawWhen(doomed.api, sale, HAS_HEAD);
      await doomed.kill();
      relay.comeBack();
      const { api, url } = await start(relay.env);
      await drawWhen(api, sale, { stage: 'drawn', head });
      const verdict = await verifyDraw(streamOf(await proofOf(url, sale)), { head, chain: CHAIN });
      expect(verdict).toMatchObject({ ok: true, winners: 2 });
    });
  },
  { only: ['embedded'], autostart: false },
);
