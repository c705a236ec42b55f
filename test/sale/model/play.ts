import assert from 'node:assert/strict';
import { flattened } from '../../support/model.ts';
import { LineReference } from './line-reference.ts';
import { BUYERS, commandFor, OPENS_AT, openingOf } from './moves.ts';

/** `npm run fuzz -- model` tries others. */
export const seed = 20_270_206;

/**
 * Plays a game against the reference and a subject, and compares them after each batch. A subject has
 * `commit(saleId, commands, now)`, which gives `{outcomes, events}`, and `read(saleId, ids)`, which gives what it stores.
 * Returns what happened, in words such as `pay on EXPIRED: PAID`.
 */
export async function play(game, subject) {
  const reference = new LineReference();
  const opening = openingOf(game);
  const { saleId } = opening;
  const seen = new Set();
  let now = OPENS_AT - 1000;
  reference.run(opening, now);
  await subject.commit(saleId, [opening], now);

  for (const { waitMs, moves, served, closedFirst } of game.batches) {
    now += waitMs;
    if (closedFirst) {
      reference.now = now;
      reference.close();
      await closeAll(subject, saleId, now);
    }
    const commands = [];
    const expected = moves.map((move) => {
      const command = commandFor(move, reference, saleId);
      const id = command.orderId ?? command.request?.id;
      const from = reference.results.get(id)?.status;
      const answer = reference.run(
        command.request ? { ...command, request: flattened(command.request) } : command,
        now,
      );
      const result = answer === 'ok' ? reference.results.get(id) : undefined;
      commands.push(command);
      seen.add(`${command.type}${from ? ` on ${from}` : ''}: ${result?.status ?? answer}`);
      return { type: command.type, answer, result: result && facts(result) };
    });
    const { outcomes, events } = await subject.commit(saleId, commands, now);
    const actual = outcomes.map((outcome, index) => ({
      type: commands[index].type,
      answer: outcome.refused ?? 'ok',
      result: outcome.status && facts(outcome),
    }));
    assert.deepEqual(actual, expected);
    if (served) {
      for (const word of reference.serve()) seen.add(`serve: ${word}`);
      events.push(...(await serveAll(subject, saleId, now)));
    }
    assert.deepEqual(
      events.map(({ type, result }) => [type, result.id]),
      reference.events.splice(0),
    );
    const stored = await subject.read(saleId, [...reference.results.keys()]);
    checkPromises(stored, game.terms);
    compare(stored, reference);
  }
  return { saleId, seen };
}

async function closeAll(subject, saleId, now) {
  for (let step = 0; step < 20; step++) {
    if (!(await subject.commit(saleId, [{ type: 'closeLine' }], now)).outcomes[0].more) return;
  }
  assert.fail('the closing never ends');
}

async function serveAll(subject, saleId, now) {
  const all = [];
  await closeAll(subject, saleId, now);
  for (let step = 0; step < 20; step++) {
    const { outcomes, events } = await subject.commit(saleId, [{ type: 'serve', atGate: 'no gate' }], now);
    all.push(...events);
    if (!outcomes[0].more) return all;
  }
  assert.fail('the line never comes to rest');
}

function facts(result) {
  const { id, status, code, buyerId, sku, quantity, ...order } = flattened(result);
  if (status === 'FAILED') return { id, status, code };
  const { version, unitPrice, payBy, refundedQuantity, writtenOff } = order;
  const payments = order.payments.map(({ paymentId, amount, applied }) => `${paymentId} ${amount} ${applied}`).sort();
  return { id, status, buyerId, sku, quantity, version, unitPrice, payBy, refundedQuantity, writtenOff, payments };
}

/** These hold whatever the reference says. */
function checkPromises({ counters: items, results }, { requirePayment = true }) {
  const orders = [...results.values()].filter((result) => result.status !== 'FAILED').map(flattened);
  for (const [sku, { terms, available, unpaid, paid, writtenOff }] of items) {
    assert.ok(Math.min(available, unpaid, paid, writtenOff) >= 0, `${sku} is oversold`);
    assert.equal(available + unpaid + paid + writtenOff, terms.stock, `${sku} does not add up`);
    const held = orders
      .filter((order) => order.sku === sku && ['UNPAID', 'PAID'].includes(order.status))
      .reduce((sum, order) => sum + order.quantity - order.refundedQuantity, 0);
    assert.equal(unpaid + paid, held, `${sku} has units off sale that no order holds`);
  }
  for (const { status, sku, payments } of orders) {
    assert.ok(items.has(sku), 'an order has lost its item');
    const owed = requirePayment && ['PAID', 'REFUND_DUE', 'REFUNDED'].includes(status) ? 1 : 0;
    assert.equal(payments.filter((payment) => payment.applied).length, owed, `payments applied to a ${status} order`);
  }
}

function compare({ counters: items, holdings, results, places }, reference) {
  const waiting = [...places.values()].filter((place) => place.status === 'WAITING').sort((a, b) => a.turn - b.turn);
  assert.deepEqual(
    waiting.map((place) => place.id),
    reference.line.map((placeRequest) => placeRequest.id),
    'the line',
  );
  assert.deepEqual(
    new Map([...results].map(([id, result]) => [id, facts(result)])),
    new Map([...reference.results].map(([id, result]) => [id, facts(result)])),
  );
  assert.deepEqual([...items.keys()].sort(), reference.items.map((item) => item.sku).sort());
  for (const [sku, { available, unpaid, paid, writtenOff, kept, recalled }] of items) {
    assert.deepEqual({ available, unpaid, paid, writtenOff }, reference.stock(sku));
    assert.equal(available - kept - recalled, reference.onSale(sku), `${sku} on sale`);
    for (const buyerId of BUYERS)
      assert.equal(holdings.get(buyerId)?.units.get(sku) ?? 0, reference.units(buyerId, sku));
  }
  for (const buyerId of BUYERS) assert.equal(holdings.get(buyerId)?.lapses ?? 0, reference.lapses(buyerId), 'lapses');
}
