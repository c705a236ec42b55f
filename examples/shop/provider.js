// Stands in for a payment provider. No money moves: connect yours here.

/**
 * Takes the order's amount from its buyer. Give your provider the order's id as the idempotency key, so that two tabs
 * pay once. Like a real provider's open page, this takes the money even if the order has lapsed meanwhile.
 */
export async function charge(order) {
  return { id: `payment-${order.id}`, order_id: order.id, amount: order.amount };
}

/** This can be called again for the same payment, so give your provider the payment's id as the idempotency key. */
export async function returnMoney(paymentId) {
  console.log(`Returned the payment ${paymentId}`);
}
