import { expect, it } from 'vitest';
import { readQuarantines } from '../../../src/ledger/quarantine/store.ts';
import { readStockedSale } from '../../../src/ledger/sales.ts';
import type { Json } from '../../support/api.ts';
import { fuzz } from '../../support/fuzz.ts';
import { useGate } from '../../support/gates.ts';
import { useLedger } from '../../support/ledgers.ts';
import { requestOf } from '../../support/model.ts';
import { describeWith } from '../../support/shared.ts';
import { buy, MOVES, messages, personsOf, reserved, serveCommand } from './moves.ts';
import { LIMIT, SKUS, STOCKS_OF, World } from './world.ts';

const STEPS = 200;
const DECK = Object.entries(MOVES).flatMap(([name, [weight]]) => Array<string>(weight).fill(name));

/** What must hold at every moment. Returns the units of each stock that no order has taken. */
async function check(world: World) {
  const rows = await world.rows();
  const free = { ...world.stock };
  const held: Record<string, number> = {};
  for (const { status, buyer_id, persons, lines } of rows) {
    for (const { sku, quantity, refunded, writtenOff } of lines) {
      const units = ['UNPAID', 'PAID'].includes(status) ? quantity - refunded : 0;
      for (const name of STOCKS_OF[sku]) free[name] -= units + writtenOff;
      for (const holder of [buyer_id, String(persons)]) held[holder] = (held[holder] ?? 0) + units;
    }
  }
  expect(Math.min(...Object.values(free)), 'units left').toBeGreaterThanOrEqual(0);
  expect(Math.max(0, ...Object.values(held)), "a holder's units").toBeLessThanOrEqual(LIMIT);
  const won = new Map(rows.map((row) => [row.id, row.status !== 'FAILED']));
  expect(
    [...world.told].filter(([id, told]) => won.get(id) !== told),
    'false answers',
  ).toEqual([]);
  const pending = new Set(await world.parts.redis.hkeys(world.keys.reservations));
  expect(
    [...world.promised].filter((id) => !won.has(id) && !pending.has(id)),
    'forgotten requests',
  ).toEqual([]);
  expect((await world.parts.audit(world.saleId))?.findings).toEqual([]);
  const strangers = SKUS.map((sku, index) =>
    requestOf('stranger', { id: String(index).padStart(32, 'f'), persons: personsOf('stranger'), sku }),
  );
  await world.gateway.probe([...world.requests, ...strangers]);
  // The ledger loses nothing here, so no order of steps may look like a loss.
  expect((await world.ledger.database.read(readQuarantines)).active, 'the quarantine').toBeUndefined();
  return free;
}

/** With the faults over, the background work alone must end every request and put every free unit on sale. */
async function converge(world: World) {
  const { parts, saleId } = world;
  const drain = async () => {
    for (const { id, commands } of await messages(world)) {
      await world.commit(commands);
      await parts.redis.xdel(world.keys.stream, id);
    }
    await world.commit(await reserved(world));
    for (let more = true; more; ) [{ more }] = await world.commit([await serveCommand(world)]);
    await world.finishTasks();
    if ((await parts.sync.survey()).includes(saleId)) await parts.sync.sync(saleId);
    expect(await parts.audit(saleId)).toEqual({ ok: true, pending: 0, findings: [] });
    return check(world);
  };
  await world.commit([{ type: 'switch', paused: false }]);
  await world.commit([{ type: 'closeLine' }]);
  world.slotOpen = true;
  expect(await world.commit([world.definition()])).toEqual([{ created: false }]);
  const free = await drain();
  const unitsOf = (sku: string) => Math.min(...STOCKS_OF[sku].map((name) => free[name]));
  expect(await parts.gate.onOffer(saleId, SKUS)).toEqual(SKUS.map(unitsOf));
  for (const sku of SKUS) {
    const units = unitsOf(sku);
    for (let unit = 0; unit <= units; unit++) {
      const buyerId = `last-${sku}-${unit}`;
      const request = requestOf(buyerId, { id: world.newId(), persons: personsOf(buyerId), sku });
      expect(await buy(world, request)).toBe(unit < units ? 'admitted' : 'sold_out');
    }
    for (const name of STOCKS_OF[sku]) free[name] -= units;
  }
  expect(await drain()).toEqual({ x: 0, y: free.y, pool: 0 });
  const { items, pools } = (await readStockedSale(world.ledger.database, saleId)) as Json;
  expect([items[0], items[1], pools[0]].map(({ available }) => available)).toEqual([0, free.y, 0]);
  const before = world.gateway.refused.sold_out ?? 0;
  for (let checks = 0; checks < 2; checks++) await world.gateway.look(4);
  await check(world);
  expect(world.gateway.refused.sold_out, 'refusals from memory').toBeGreaterThanOrEqual(before + SKUS.length);
}

describeWith(['redis'], 'the real rules and scripts, under reordered, repeated and dropped steps', () => {
  const ledger = useLedger('sqlite');
  const parts = useGate(ledger);

  async function simulate(seed: number, steps: number) {
    const world = new World(seed, ledger, parts);
    const trace: string[] = [];
    try {
      await parts.redis.del(world.keys.stream);
      await world.commit([world.definition()]);
      await world.finishTasks();
      for (let step = 1; step <= steps; step++) {
        world.now += 1_000;
        const name = world.pick(DECK) as string;
        trace.push(`${step} ${name}`);
        trace[step - 1] += ` ${(await MOVES[name][1](world)) ?? ''}`;
        await check(world);
      }
      await converge(world);
    } catch (error) {
      (error as Error).message +=
        `\nReplay: npm run fuzz -- simulation --seed ${seed}\nThe last steps:\n${trace.slice(-25).join('\n')}`;
      throw error;
    }
    return trace;
  }

  for (let seed = 1; seed <= 8; seed++) {
    it(`keep the promises and converge (seed ${seed})`, { tags: seed > 2 ? ['slow'] : [] }, async () => {
      await simulate(seed, STEPS);
    });
  }

  fuzz('keep the promises and converge', (seed) => simulate(seed, STEPS));

  it('take the same course from the same seed', async () => {
    expect(await simulate(0, 80)).toEqual(await simulate(0, 80));
  });
});
