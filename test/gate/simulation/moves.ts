import { expect } from 'vitest';
import { parseMessage } from '../../../src/formats/request.ts';
import { readStockedSale } from '../../../src/ledger/sales.ts';
import type { Command } from '../../../src/sale/commands.ts';
import { poolName } from '../../../src/sale/counters.ts';
import { personNamed } from '../../../src/sale/holders.ts';
import type { Request } from '../../../src/sale/model.ts';
import type { Json } from '../../support/api.ts';
import { requestOf, wordFor } from '../../support/model.ts';
import { SKUS, type World } from './world.ts';

const BUYERS = 12;
const PHONES = 8;

export const personsOf = (phone: string) => [personNamed(phone.padEnd(43, '.'))];

function someone(world: World) {
  const buyer = world.below(BUYERS);
  return { buyerId: `buyer-${buyer}`, persons: personsOf(`phone-${buyer % PHONES}`) };
}

const admitted = (requests: Request[]): Command[] =>
  requests.map((request) => ({ type: 'buy', request, admitted: true }));

/** Notes what a buyer is told, and returns it in a word. */
function tell(world: World, { id }: Request, answer: Json): string {
  const word = answer === 'admitted' ? answer : wordFor(answer);
  if (word === 'admitted' || word === 'PROCESSING') world.promised.add(id);
  else if (answer.status) {
    const won = answer.status !== 'FAILED';
    expect(world.told.get(id) ?? won, `the answers to ${id} agree`).toBe(won);
    world.told.set(id, won);
  }
  return word;
}

async function buyDirect(world: World, request: Request) {
  return tell(world, request, (await world.commit([{ type: 'buy', request, admitted: false }]))[0]);
}

export async function buy(world: World, request: Request) {
  const skus = request.lines.map(({ sku }) => sku);
  const onOffer = (await world.parts.gate.onOffer(world.saleId, skus)) ?? [];
  const [verdict] = await world.parts.admit(world.saleId, request);
  const short = request.lines.filter(({ quantity }, index) => quantity > (onOffer[index] ?? 0));
  if (verdict === 'admitted') expect(short, 'lines that were not on offer').toEqual([]);
  return verdict === 'direct' ? buyDirect(world, request) : tell(world, request, verdict);
}

/** A resend through the real admission. Every other move that sends this request is then an attempt that came late. */
async function resend(world: World) {
  const request = world.pick(world.requests.slice(-6));
  if (request === undefined) return;
  const reachable = world.below(2) === 0;
  const veto = world.below(4) === 0 ? 'token_expired' : undefined;
  // Without `inDoubt`, a refusal is final when the gate is away or the token has expired.
  const attempt = (veto || !reachable) && world.below(2) === 0 ? 'retry' : 'in doubt';
  const sale = (await readStockedSale(world.ledger.database, world.saleId)) as Json;
  const answer: Json = await world.admission(reachable).buy(sale, { request, veto }, attempt);
  return tell(world, request, answer.refused ? { status: 'FAILED', code: answer.refused } : answer);
}

function someRequest(world: World): Request {
  const again = world.below(4) === 0 && world.pick(world.requests);
  if (again) return again;
  const skus = new Set(Array.from({ length: 1 + world.below(3) }, () => world.pick(SKUS) as string));
  const lines = [...skus].map((sku) => ({
    sku,
    quantity: skus.size > 1 && world.below(4) > 0 ? 1 : 1 + world.below(2),
  }));
  const { buyerId, persons } = someone(world);
  const request = requestOf(buyerId, { id: world.newId(), persons, lines });
  world.requests.push(request);
  return request;
}

export async function messages(world: World) {
  const entries = await world.parts.redis.xrange(world.keys.stream, '-', '+');
  return entries.map(([id, fields]) => ({ id, commands: admitted(parseMessage(id, fields).requests) }));
}

export async function reserved(world: World) {
  const { found } = await world.parts.gate.reservations(world.saleId, '0');
  return admitted(found.map(({ request }) => request).sort((a, b) => a.id.localeCompare(b.id)));
}

export async function serveCommand({ ledger, parts, saleId }: World): Promise<Command> {
  const sale = await readStockedSale(ledger.database, saleId);
  await parts.sync.sync(saleId);
  const counters = [...SKUS, poolName('pool')];
  const atGate = { recalls: sale?.line.recalls ?? 0, reserved: await parts.gate.reserved(saleId, counters) };
  return { type: 'serve', atGate };
}

/** Commits now, and keeps a copy that may arrive again. */
async function send(world: World, commands: Command[]) {
  world.late.push(commands);
  return (await world.commit(commands)).map(wordFor).join();
}

const onOrder =
  (command: (world: World, row: Json) => Json, status = 'UNPAID') =>
  async (world: World) => {
    const row = world.pick((await world.rows()).filter((row) => row.status === status || world.below(4) === 0));
    return row && send(world, [{ orderId: row.id, actor: 'admin', ...command(world, row) }]);
  };

const oneUnitOf = (world: World, { lines }: Json) => [{ sku: world.pick<Json>(lines).sku, quantity: 1 }];

async function restore(world: World, snapshot: [string, Buffer | null][]) {
  const { redis } = world.parts;
  await redis.del(Object.values(world.keys));
  for (const [key, dump] of snapshot) if (dump) await redis.restore(key, 0, dump);
  world.gateway.noteRedisLoss(world.promised);
  world.promised.clear();
}

/** Each move, with how often it is chosen. What it returns goes into the trace. */
export const MOVES: Record<string, [weight: number, move: (world: World) => Promise<unknown>]> = {
  buy: [16, (world) => buy(world, someRequest(world))],
  buyDirect: [3, (world) => buyDirect(world, someRequest(world))],
  resend: [6, resend],
  look: [10, (world) => world.gateway.look(world.below(3) === 0 ? 1 : 4)],
  catchUpAndLook: [4, (world) => world.parts.sync.sync(world.saleId).then(() => world.gateway.look(4))],
  deliver: [
    8,
    async (world) => {
      const message = world.pick(await messages(world));
      if (message === undefined) return;
      const words = await send(world, message.commands);
      if (world.below(4) > 0) await world.parts.redis.xdel(world.keys.stream, message.id);
      return words;
    },
  ],
  loseMessage: [
    2,
    async (world) => {
      const message = world.pick(await messages(world));
      return message && world.parts.redis.xdel(world.keys.stream, message.id);
    },
  ],
  compensate: [1, async (world) => world.late.push(await reserved(world))],
  arriveLate: [5, async (world) => (await world.commit(world.pick(world.late) ?? [])).map(wordFor).join()],
  advance: [
    26,
    async (world) => {
      const task = world.pick(world.tasks);
      for (let stops = 1 + world.below(6); task && !task.done && stops > 0; stops--) {
        await task.advance(world.below(15) === 0);
      }
      world.tasks = world.tasks.filter(({ done }) => !done);
      return world.tasks.length;
    },
  ],
  publishAgain: [2, (world) => world.begin((sync) => sync.publish(world.pick(world.entries) as Json))],
  sync: [3, (world) => world.begin((sync) => sync.sync(world.saleId))],
  rebuild: [1, (world) => world.begin((sync) => sync.rebuild(world.saleId))],
  pay: [2, onOrder((world) => ({ type: 'pay', paymentId: world.newId() }))],
  cancel: [3, onOrder(() => ({ type: 'cancel' }))],
  expire: [3, onOrder(() => ({ type: 'expire' }))],
  refund: [2, onOrder((world) => ({ type: 'refund', refundId: world.newId(), restock: world.below(3) > 0 }))],
  reduce: [3, onOrder((world, row) => ({ type: 'reduce', lines: oneUnitOf(world, row) }))],
  refundLine: [
    2,
    onOrder((world, row) => {
      return { type: 'refund', refundId: world.newId(), restock: world.below(3) > 0, lines: oneUnitOf(world, row) };
    }, 'PAID'),
  ],
  edit: [
    3,
    async (world) => {
      const name = world.pick(Object.keys(world.stock)) as string;
      const stock = { ...world.stock, [name]: Math.max(world.stock[name] + world.below(7) - 2, 0) };
      const [outcome] = await world.commit([world.definition(stock)]);
      if (!outcome.refused) world.stock = stock;
      return outcome.refused;
    },
  ],
  moveSlot: [
    2,
    async (world) => {
      const open = world.below(3) > 0;
      const [outcome] = await world.commit([world.definition(world.stock, open)]);
      if (!outcome.refused) world.slotOpen = open;
      return outcome.refused;
    },
  ],
  closeLine: [2, (world) => send(world, [{ type: 'closeLine' }])],
  switch: [2, (world) => send(world, [{ type: 'switch', paused: world.below(8) === 0 }])],
  join: [
    2,
    async (world) => {
      const wish = { skus: [world.pick(SKUS) as string], quantity: 1, channel: '', trace: '' };
      const placeRequest = { id: world.newId(), ...someone(world), ...wish };
      return (await world.commit([{ type: 'join', placeRequest, soldOutAtGate: true }]))[0].refused;
    },
  ],
  leave: [1, (world) => send(world, [{ type: 'leave', buyerId: `buyer-${world.below(BUYERS)}` }])],
  serve: [3, async (world) => send(world, [await serveCommand(world)])],
  snapshot: [
    2,
    async ({ snapshots, keys, parts }) => {
      const dump = async (key: string): Promise<[string, Buffer | null]> => [key, await parts.redis.dumpBuffer(key)];
      return snapshots.push(await Promise.all(Object.values(keys).map(dump)));
    },
  ],
  turnBack: [1, (world) => restore(world, world.pick(world.snapshots) ?? [])],
  flush: [1, (world) => restore(world, [])],
};
