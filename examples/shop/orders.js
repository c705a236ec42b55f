// Keeps the shop's orders and money in step with Spillway. Every function here is safe to repeat.
import { createAdminClient } from 'spillway/client';
import { db } from './database.js';

export const spillway = createAdminClient({ url: process.env.SPILLWAY_URL, key: process.env.SPILLWAY_ORDERS_KEY });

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

/**
 * What a payment provider's notice calls. The payment is stored before Spillway is told, so that neither a crash
 * nor an outage loses it. Resolves to its state, which stays 'taken' until Spillway has answered.
 */
export async function paymentTaken(payment) {
  const insert = db.prepare("INSERT INTO payments VALUES (?, ?, ?, 'taken') ON CONFLICT (id) DO NOTHING");
  insert.run(payment.id, payment.order_id, payment.amount);
  const state = () => db.prepare('SELECT state FROM payments WHERE id = ?').get(payment.id).state;
  if (state() === 'taken') await settle(payment).catch(report);
  return state();
}

export async function settleLeftovers() {
  const payments = db.prepare("SELECT * FROM payments WHERE state = 'taken' ORDER BY random() LIMIT 100").all();
  for (const payment of payments) await settle(payment).catch(report);
}

async function settle({ id, order_id, amount }) {
  let order;
  try {
    order = await spillway.pay(order_id, { paymentId: id, amount });
  } catch (error) {
    if (error.code !== 'already_paid' && error.code !== 'amount_mismatch') throw error;
    return returnMoney(id);
  }
  if (order.status === 'REFUND_DUE') {
    // Paid too late: the unit has gone to someone else.
    order = await spillway.refund(order_id, { refundId: `refund-${id}`, restock: false });
  }
  remember(order);
  // Until this line the payment is 'taken', so whatever failed above is tried again.
  if (order.status === 'REFUNDED') return returnMoney(id);
  db.prepare("UPDATE payments SET state = 'kept' WHERE id = ? AND state = 'taken'").run(id);
}

/** No money moves in this example. Call your provider's refund here, with the payment's id as idempotency key. */
async function returnMoney(paymentId) {
  db.prepare("UPDATE payments SET state = 'returned' WHERE id = ?").run(paymentId);
}

function report(error) {
  console.error(`A payment is not settled yet, and will be tried again: ${error.message}`);
}
