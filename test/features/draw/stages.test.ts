import { expect, it, onTestFinished } from 'vitest';
import { holdDraw } from '../../../src/features/draw/hold.ts';
import { DrawSigner } from '../../../src/features/draw/signer.ts';
import { verifyDraw } from '../../../src/features/draw/verify/index.ts';
import { readStockedSale } from '../../../src/ledger/sales.ts';
import { Metrics } from '../../../src/platform/telemetry/metrics.ts';
import { uniqueId } from '../../support/api.ts';
import { eachLedger } from '../../support/ledgers.ts';
import { defineOf } from '../../support/model.ts';
import { enterBefore, pastDrawAt, removeBefore, streamOf } from './beacon-draws.ts';
import { proofFor, toRows, toText } from './second-opinion.ts';
import { CHAIN, signRound, startRelay } from './test-chain.ts';

const signer = new DrawSigner(Buffer.alloc(32));
const BUYERS = Array.from({ length: 12 }, (_, n) => `b${n}`);

eachLedger('the stages of a draw', (ledger) => {
  const stateOf = async (saleId) => (await readStockedSale(ledger.database, saleId)).draw;
  const rowsOf = (table, saleId) =>
    ledger.database.read((db) => db.selectFrom(table).selectAll().where('sale_id', '=', saleId).execute());
  const proofOf = async (saleId) =>
    (await rowsOf('spillway_proofs', saleId))
      .sort((a, b) => a.part - b.part)
      .map(({ body }) => body)
      .join('');

  async function closedDraw(terms, buyers = BUYERS) {
    const [saleId, drawAt] = [uniqueId('sale'), pastDrawAt()];
    const define = defineOf(saleId, { mode: 'draw', drawAt, ...terms }, [{ stock: 3 }]);
    await ledger.run(saleId, { ...define, beacon: { chain: CHAIN, key: signer.publicKey } });
    await enterBefore(ledger.database, saleId, drawAt, buyers, ['x']);
    await removeBefore(ledger.database, saleId, drawAt, 'b0');
    await ledger.run(saleId, { type: 'closeDraw' });
    return saleId;
  }

  /** A scheduler that dies just after its first write that `diesAfter` agrees to. */
  function hold(saleId, beaconUrls = [], diesAfter = async () => false) {
    const mortal = async (writing) => {
      const outcome = await writing;
      if (await diesAfter()) throw new Error('killed');
      return outcome;
    };
    const { dialect } = ledger.database;
    const read = (work) => ledger.database.read(work);
    const snapshot = (work) => ledger.database.snapshot(work);
    const database = { dialect, read, snapshot, write: (work) => mortal(ledger.database.write(work)) };
    const committer = { submit: (id, command) => mortal(ledger.run(id, command)) };
    const needs = { database, committer, signer, beaconUrls, clock: Date, metrics: new Metrics() };
    return holdDraw(needs, saleId, new AbortController().signal);
  }

  it('end with the result that the seed, the list and the round give, though a scheduler dies after each', async () => {
    const relay = await startRelay();
    onTestFinished(relay.stop);
    const saleId = await closedDraw({ beacon: 'drand' });
    const { seed, beacon } = await stateOf(saleId);
    const heads = [];
    const progress = async () => {
      const { head, beacon, stage } = await stateOf(saleId);
      if (head) heads.push(head);
      const parts = (await rowsOf('spillway_proofs', saleId)).length;
      return [head && 'head', beacon.signature && 'round', parts, stage].filter(Boolean).join(' ');
    };
    for (const next of [
      'head closed',
      'head round closed',
      'head round 1 closed',
      'head round 2 closed',
      'head round 2 drawn',
    ]) {
      const before = await progress();
      await expect(hold(saleId, [relay.url], async () => (await progress()) !== before)).rejects.toThrow('killed');
      expect(await progress()).toBe(next);
    }
    expect(relay.asked).toHaveLength(1);
    for (const head of heads) expect(head).toEqual(heads[0]);

    const proof = await proofOf(saleId);
    const [heading, ...list] = toRows(proof);
    expect(toText(proofFor({ ...heading, seed, roundSignature: signRound(beacon.round) }, list))).toBe(proof);
    expect(await verifyDraw(streamOf(proof), { head: heads[0], chain: CHAIN })).toMatchObject({ ok: true, places: 11 });
    const results = (rows) => rows.map(({ rank, drawn = rank, won }) => `${drawn} ${won}`).sort();
    const stored = (await rowsOf('spillway_places', saleId)).filter(({ status }) => status === 'WAITING');
    expect(results(stored)).toEqual(results(list.filter(({ removed }) => !removed)));
    expect((await ledger.audit(saleId)).findings).toEqual([]);
  });

  it('keep the first head, and do not go on with a list that differs from it', async () => {
    const saleId = await closedDraw({ beacon: 'drand' });
    await expect(hold(saleId, [], async () => true)).rejects.toThrow('killed');
    const { head } = await stateOf(saleId);
    await ledger.run(saleId, { type: 'publishHead', head: { ...head, places: 1 } });
    expect((await stateOf(saleId)).head).toEqual(head);
    await ledger.database.write((db) =>
      db.updateTable('spillway_places').set({ quantity: 2 }).where('id', '=', `${saleId}:b1`).execute(),
    );
    await expect(hold(saleId)).rejects.toThrow('not those of the published head');
  });

  it('count removed places without a beacon too, and leave nothing of an earlier proof', async () => {
    const saleId = await closedDraw({}, ['b0']);
    await hold(saleId);
    const verdict = async () => verifyDraw(streamOf(await proofOf(saleId)));
    expect(await verdict()).toMatchObject({ ok: true, algorithm: 'spillway-draw-2', places: 0, removed: 1 });
    const drawAt = Date.now() - 1;
    await ledger.run(saleId, defineOf(saleId, { mode: 'draw', drawAt }));
    await enterBefore(ledger.database, saleId, drawAt, ['b1'], ['x']);
    await ledger.run(saleId, { type: 'closeDraw' });
    await hold(saleId);
    expect(await verdict()).toMatchObject({ ok: true, places: 1, removed: 1 });
  });
});
