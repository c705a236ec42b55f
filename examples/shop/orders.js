// Keeps the shop's orders and money in step with Spillway. Every function here is safe to repeat.
import { createAdminClient } from 'spillway/client';
import { db } from './database.js';
import { returnMoney } from './provider.js';

const { SPILLWAY_URL, SPILLWAY_ORDERS_KEY } = process.env;
// A buyer is waiting for most of these calls, so they give up early. `settleLeftovers` repeats those that must succeed.
const spillway = createAdminClient({ url: SPILLWAY_URL, key: SPILLWAY_ORDERS_KEY, timeoutMs: 5000, retries: 0 });

/** Webhooks come repeated and out of order, so only a higher version replaces the copy. */
export function remember(order) {
  db.prepare(`
    INSERT INTO orders VALUES (?, ?, ?, ?)
    ON CONFLICT (id) DO UPDATE SET version = excluded.version, body = excluded.body
    WHERE excluded.version > orders.version
  `).run(order.id, order.buyerId, order.version, JSON.stringify(order));
}

export function ordersOf(buyerId) {
  const rows = db.prepare('SELECT body FROM orders WHERE buyer_id = ? ORDER BY id DESC LIMIT 100').all(buyerId);
  return rows.map((row) => JSON.parse(row.body));
}

/** The order as it is now, or undefined if there is none. The buyer can arrive before the webhook, so it asks Spillway. */
export async function findOrder(id) {
  // A buyer whose payment is not settled must be told so, even while Spillway is down.
  const copy = paymentState(id) === 'taken' && db.prepare('SELECT body FROM orders WHERE id = ?').get(id);
  if (copy) return JSON.parse(copy.body);
  try {
    const order = await spillway.order(id);
    remember(order);
    return order;
  } catch (error) {
    if (error.status !== 400 && error.status !== 404) throw error;
  }
}

/** What became of the buyer's money, or undefined if none was taken. A returned payment counts only if it is alone. */
export function paymentState(orderId) {
  return db.prepare("SELECT state FROM payments WHERE order_id = ? ORDER BY state = 'returned'").get(orderId)?.state;
}

/**
 * What a payment provider's notice calls. The payment is stored before Spillway is told, so that neither a crash
 * nor an outage loses it. Its state stays 'taken' until Spillway has answered.
 */
export async function paymentTaken(payment) {
  const insert = db.prepare("INSERT INTO payments VALUES (?, ?, ?, 'taken') ON CONFLICT (id) DO NOTHING");
  if (insert.run(payment.id, payment.order_id, payment.amount).changes === 1) await settle(payment).catch(report);
}

export async function settleLeftovers() {
  const payments = db.prepare("SELECT * FROM payments WHERE state = 'taken' ORDER BY random() LIMIT 100").all();
  for (const payment of payments) await settle(payment).catch(report);
}

async function settle(payment) {
  const state = await applyPayment(payment);
  // Until this line the payment is 'taken', so whatever failed before it is tried again.
  db.prepare("UPDATE payments SET state = ? WHERE id = ? AND state = 'taken'").run(state, payment.id);
}

async function applyPayment({ id, order_id, amount }) {
  let order;
  try {
    order = await spillway.pay(order_id, { paymentId: id, amount });
  } catch (error) {
    if (error.code !== 'already_paid' && error.code !== 'amount_mismatch') throw error;
    await returnMoney(id);
    // Otherwise the console goes on asking operators to return it.
    await spillway.returnPayment(order_id, id);
    return 'returned';
  }
  if (order.status === 'REFUND_DUE') {
    // Paid too late. The refund is recorded before the money goes back, so that nobody can reinstate the order after that.
    order = await spillway.refund(order_id, { refundId: `refund-${id}`, restock: false });
  }
  remember(order);
  if (order.status !== 'REFUNDED') return 'kept';
  await returnMoney(id);
  return 'returned';
}

function report(error) {
  console.error(`A payment is not settled yet, and will be tried again: ${error.message}`);
}
