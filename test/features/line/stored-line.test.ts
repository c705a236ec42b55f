import { expect, it } from 'vitest';
import { holdDraw } from '../../../src/features/draw/hold.ts';
import { drawLots, finalList, ticketOf } from '../../../src/features/draw/shuffle.ts';
import { Lines } from '../../../src/features/line/lines.ts';
import { Committer } from '../../../src/ledger/commit/committer.ts';
import { readStockedSale } from '../../../src/ledger/sales.ts';
import { decide } from '../../../src/sale/decide.ts';
import { eachLedger } from '../../support/ledgers.ts';
import { buyOf, defineOf, HOUR, newId } from '../../support/model.ts';

const joinOf = (buyerId, fields = {}) => ({
  type: 'join',
  placeRequest: { id: newId(), buyerId, skus: ['x'], quantity: 1, channel: '', trace: '', ...fields },
});
const joinsOf = (count, fields?) => Array.from({ length: count }, (_, index) => joinOf(`b${index}`, fields));

eachLedger('a line in the ledger', (ledger) => {
  const drawAt = Date.now() - HOUR / 2;
  const hold = (saleId, signal = new AbortController().signal, database = ledger.database) =>
    holdDraw({ database, committer: new Committer(ledger.database, async () => {}) }, saleId, signal);
  const rowsOf = (table, saleId) =>
    ledger.database.read((db) => db.selectFrom(table).selectAll().where('sale_id', '=', saleId).execute());

  async function closedDraw(joins, terms, items) {
    const saleId = await ledger.createSale({ mode: 'draw', drawAt, ...terms }, items);
    for (let from = 0; from < joins.length; from += 1_000) {
      await ledger.commit(saleId, joins.slice(from, from + 1_000), (state, batch) => decide(state, batch, drawAt - 1));
    }
    await ledger.run(saleId, { type: 'closeDraw' });
    return saleId;
  }

  async function serveAll(saleId) {
    while ((await ledger.run(saleId, { type: 'serve', atGate: 'no gate' })).more);
    return (await rowsOf('spillway_orders', saleId)).map((order) => order.id).sort();
  }

  it('finishes an interrupted draw, by two drawers at once, as if it had run straight through', async () => {
    const joins = joinsOf(2_100);
    const saleId = await closedDraw(joins, {}, [{ stock: 30 }]);
    const crash = new AbortController();
    let writes = 0;
    const write = (work) => ledger.database.write(work).then(() => ++writes === 2 && crash.abort());
    await hold(saleId, crash.signal, {
      dialect: ledger.database.dialect,
      read: (work) => ledger.database.read(work),
      snapshot: (work) => ledger.database.snapshot(work),
      write,
    });
    expect(await rowsOf('spillway_proofs', saleId)).toHaveLength(2);
    const { draw } = await readStockedSale(ledger.database, saleId);
    expect(draw.stage).toBe('closed');
    expect((await ledger.audit(saleId)).findings).toEqual([]);
    await Promise.all([hold(saleId), hold(saleId)]);

    const entrants = joins.map(({ placeRequest }) => ({
      id: placeRequest.id,
      ticket: ticketOf(placeRequest.id),
      quantity: 1,
      skus: ['x'],
    }));
    const { list, listHash } = await finalList(entrants);
    await drawLots(draw.seed, { stock: [{ sku: 'x', units: 30 }] }, { list, listHash });
    const parts = (await rowsOf('spillway_proofs', saleId)).sort((a, b) => a.part - b.part);
    const [heading, ...lines] = parts.flatMap(({ body }) => body.trim().split('\n')).map((line) => JSON.parse(line));
    expect(heading).toMatchObject({ listHash, places: 2_100 });
    expect(lines).toEqual(list.map(({ id, ...line }) => line));
    const winners = list.filter((each) => each.won).map((each) => each.id);
    expect(winners).toHaveLength(30);
    expect(await serveAll(saleId)).toEqual(winners.sort());
    expect((await ledger.audit(saleId)).findings).toEqual([]);

    const reader = new Lines(ledger.database, undefined, undefined);
    for (const rank of [31, 1_030, 1_031, 2_100]) {
      const { placeRequest } = joins[entrants.findIndex((each) => each.rank === rank)];
      expect((await reader.read(saleId, placeRequest.buyerId)).position).toBe(rank - 30);
    }
  });

  it('passes on the units of a winner who has meanwhile bought up to the limit', async () => {
    const saleId = await closedDraw(joinsOf(2), {}, [{ stock: 1 }, { sku: 'y' }]);
    await hold(saleId);
    const [winner, loser] = (await rowsOf('spillway_places', saleId)).sort((a, b) => a.drawn - b.drawn);
    const bought = await ledger.run(saleId, buyOf(winner.id.slice(-2), { sku: 'y' }));
    expect(await serveAll(saleId)).toEqual([bought.id, loser.place_id].sort());
    expect((await ledger.audit(saleId)).findings).toEqual([]);
  });

  it('reads the gate again if a reservation that it saw has since become an order', async () => {
    const saleId = await ledger.createSale({ waitlist: true }, [{ stock: 2 }]);
    const join = { ...joinOf('bob'), soldOutAtGate: true };
    await ledger.run(saleId, join);
    const { recalls } = (await readStockedSale(ledger.database, saleId)).line;
    await ledger.run(saleId, buyOf('ann', {}, true));
    await ledger.run(saleId, { type: 'serve', atGate: { recalls, reserved: new Map([['x', 1]]) } });
    expect(await serveAll(saleId)).toContain(join.placeRequest.id);
  });

  it('takes nothing on a reading of the gate from before the recall', async () => {
    const saleId = await ledger.createSale({ waitlist: true }, [{ stock: 1 }]);
    await ledger.run(saleId, { ...joinOf('bob'), soldOutAtGate: true });
    const atGate = { recalls: 0, reserved: new Map([['x', 0]]) };
    expect(await ledger.run(saleId, { type: 'serve', atGate })).toEqual({ more: true });
    expect(await ledger.item(saleId)).toMatchObject({ available: 1, kept: 0, recalled: 1 });
  });

  it('looks past more places than one step loads', async () => {
    const saleId = await ledger.createSale({ waitlist: true }, [{ stock: 1 }, { sku: 'y', stock: 150 }]);
    const order = await ledger.run(saleId, buyOf('ann'));
    const last = joinOf('last');
    await ledger.commit(saleId, [...joinsOf(150), last]);
    await ledger.commit(
      saleId,
      joinsOf(150).map(({ placeRequest }) => buyOf(placeRequest.buyerId, { sku: 'y' })),
    );
    await ledger.run(saleId, { type: 'cancel', orderId: order.id, actor: 'admin' });
    expect(await serveAll(saleId)).toContain(last.placeRequest.id);
  });

  it('reaches the back of the line while another item returns at every step, and keeps the turns of both', async () => {
    const saleId = await ledger.createSale({ waitlist: true }, [{ stock: 4 }, { sku: 'y', stock: 1 }]);
    const buys = [buyOf('ann', { sku: 'y' }), ...[1, 2, 3, 4].map((index) => buyOf(`holder${index}`))];
    const [returnOfY, ...returns] = buys.map(({ request }) => ({
      type: 'cancel',
      orderId: request.id,
      actor: 'admin',
    }));
    const [front, back] = [joinsOf(4), [joinOf('late'), joinOf('last', { skus: ['y'] })]];
    await ledger.commit(saleId, [...buys, ...front]);
    // As if 50,000 others had joined in between, which takes three steps to look through.
    const gap = (state, batch, now) => decide({ ...state, line: { ...state.line, lastTurn: 50_000 } }, batch, now);
    await ledger.commit(saleId, back, gap);
    await ledger.run(saleId, returnOfY);
    const served = [];
    for (const each of returns) {
      const { entry } = await ledger.commit(saleId, [each, { type: 'serve', atGate: 'no gate' }]);
      served.push(...entry.events.filter(({ type }) => type === 'order.created').map(({ result }) => result.buyerId));
    }
    expect(served).toEqual(['last', 'b0', 'b1', 'b2']);
    expect(await serveAll(saleId)).toContain(front[3].placeRequest.id);
    expect((await ledger.audit(saleId)).findings).toEqual([]);
  });

  it("closes a long line in steps, and spares a draw's winners", async () => {
    const saleId = await closedDraw(joinsOf(2_010), {}, [{ stock: 3 }]);
    await hold(saleId);
    await ledger.run(saleId, { type: 'end' });
    const reopen = defineOf(saleId, { mode: 'draw', drawAt }, [{ stock: 9 }]);
    expect(await ledger.run(saleId, { type: 'closeLine' })).toEqual({ more: true });
    expect(await ledger.run(saleId, reopen)).toMatchObject({ refused: 'busy' });
    expect(await ledger.run(saleId, { type: 'closeLine' })).toEqual({ more: false });
    expect(await ledger.run(saleId, reopen)).toEqual({ created: false });
    expect(await serveAll(saleId)).toHaveLength(3);
    expect((await ledger.audit(saleId)).findings).toEqual([]);
  });

  it('holds a draw again, with a new seed and proof, if nobody entered it the first time', async () => {
    const saleId = await closedDraw([], {}, [{}]);
    await hold(saleId);
    const { draw } = await readStockedSale(ledger.database, saleId);
    const later = (limitPerBuyer) => defineOf(saleId, { mode: 'draw', drawAt: drawAt + 1, limitPerBuyer });
    const commands = [later(3), joinOf('ann', { quantity: 2 }), later(2), later(1)];
    const { outcomes } = await ledger.commit(saleId, commands, (state, batch) => decide(state, batch, drawAt));
    expect(outcomes.map((outcome) => outcome.field)).toEqual([undefined, undefined, undefined, 'limitPerBuyer']);
    await ledger.run(saleId, { type: 'closeDraw' });
    await hold(saleId);
    const heading = JSON.parse((await rowsOf('spillway_proofs', saleId)).find(({ part }) => part === 0).body);
    expect(heading).toMatchObject({ places: 1, seed: commands[0].seed.seed });
    expect(heading.seed).not.toBe(draw.seed);
  });

  it.for([
    ['spillway_places', { status: 'LEFT' }, '0 places are waiting, counted as 1'],
    ['spillway_places', { status: 'SERVED' }, '1 places were served and have no order'],
    ['spillway_places', { quantity: 2 }, '"x": wanted is 1, but the places make it 2'],
    ['spillway_items', { kept: 1 }, '"x": units are kept for a line that is not served'],
  ])('has an audit that sees %s set to %j', async ([table, change, detail]) => {
    const saleId = await ledger.createSale({ waitlist: true }, [{ stock: 1 }]);
    await ledger.run(saleId, { ...joinOf('bob'), soldOutAtGate: true });
    await ledger.run(saleId, { type: 'serve', atGate: { recalls: 1, reserved: new Map([['x', 1]]) } });
    expect((await ledger.audit(saleId)).findings).toEqual([]);
    await ledger.database.write((db) => db.updateTable(table).set(change).where('sale_id', '=', saleId).execute());
    expect((await ledger.audit(saleId)).findings).toContainEqual(
      expect.objectContaining({ code: 'line_mismatch', detail }),
    );
  });
});
