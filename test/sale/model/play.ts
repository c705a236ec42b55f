import assert from 'node:assert/strict';
import { LineReference } from './line-reference.ts';
import { commandFor, HOLDERS, OPENS_AT, openingOf } from './moves.ts';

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
      const answer = reference.run(command, now);
      const result = answer === 'ok' ? reference.results.get(id) : undefined;
      commands.push(command);
      seen.add(`${command.type}${from ? ` on ${from}` : ''}: ${result?.status ?? answer}`);
      const shown = [command.request, result].some((each) => each?.lines.length > 1);
      if (shown) seen.add(`basket, ${command.type}${from ? ` on ${from}` : ''}: ${result?.status ?? answer}`);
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

function facts({ id, status, code, buyerId, persons, version, payBy, fees = 0, ...order }) {
  if (status === 'FAILED') return { id, status, code };
  const lines = order.lines.map(({ sku, quantity, unitPrice, refundedQuantity, writtenOff }) => {
    return { sku, quantity, unitPrice, refundedQuantity, writtenOff };
  });
  const payments = order.payments.map(({ paymentId, amount, applied }) => `${paymentId} ${amount} ${applied}`).sort();
  return { id, status, buyerId, persons, lines, version, payBy, fees, payments };
}

const isItem = ({ terms }) => 'sku' in terms;

/** These hold whatever the reference says. */
function checkPromises({ counters, results }, { requirePayment = true }) {
  const orders = [...results.values()].filter((result) => result.status !== 'FAILED');
  const held = orders.flatMap(({ status, lines }) => (['UNPAID', 'PAID'].includes(status) ? lines : []));
  for (const [name, { terms, available, unpaid, paid, writtenOff }] of counters) {
    assert.ok(Math.min(available, unpaid, paid, writtenOff) >= 0, `${name} is oversold`);
    if (terms.stock !== undefined)
      assert.equal(available + unpaid + paid + writtenOff, terms.stock, `${name} does not add up`);
    const units = held
      .filter(({ sku }) => sku === terms.sku || counters.get(sku)?.terms.pools?.includes(terms.id))
      .reduce((sum, line) => sum + line.quantity - line.refundedQuantity, 0);
    assert.equal(unpaid + paid, units, `${name} has units off sale that no order holds`);
  }
  for (const { status, lines, payments } of orders) {
    for (const { sku } of lines) assert.ok(counters.has(sku), 'an order has lost its item');
    const owed = requirePayment && ['PAID', 'REFUND_DUE', 'REFUNDED'].includes(status) ? 1 : 0;
    assert.equal(payments.filter((payment) => payment.applied).length, owed, `payments applied to a ${status} order`);
  }
}

function compare({ counters, holdings, results, places }, reference) {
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
  const stored = [...counters.values()];
  const nameOf = ({ sku, id }) => sku ?? `pool ${id}`;
  assert.deepEqual(
    stored.map(({ terms }) => nameOf(terms)).sort(),
    [...reference.items, ...reference.pools].map(nameOf).sort(),
  );
  for (const { terms, unpaid, paid, writtenOff } of stored) {
    const skus = terms.sku ? [terms.sku] : reference.skusIn(terms.id);
    assert.deepEqual({ unpaid, paid, writtenOff }, reference.figures(skus));
  }
  for (const item of stored.filter(isItem)) {
    const { sku, pools = [] } = item.terms;
    const own = [item, ...stored.filter(({ terms }) => pools.includes(terms.id))];
    const onSale = Math.min(...own.map(({ available, kept, recalled }) => available - kept - recalled));
    assert.equal(onSale, reference.onSale(sku), `${sku} on sale`);
    for (const holder of HOLDERS) assert.equal(holdings.get(holder)?.units.get(sku) ?? 0, reference.units(holder, sku));
  }
  for (const holder of HOLDERS) assert.equal(holdings.get(holder)?.lapses ?? 0, reference.lapses(holder), 'lapses');
}
