import { describe, element, say, shop } from './common.js';

const MESSAGES = {
  kept: 'Thank you. We have your payment.',
  taken: 'Confirming your order. We have your payment, so do not pay again.',
  returned: 'This order could no longer take your payment, so we have returned it.',
};
const RECHECK_MS = 2000;

const path = `orders/${encodeURIComponent(new URLSearchParams(location.search).get('order'))}`;

async function show() {
  try {
    const order = await shop(path);
    element('order').textContent = describe(order);
    element('id').textContent = `Order ${order.id}`;
    element('pay').hidden = order.status !== 'UNPAID' || order.payment !== undefined;
    say(MESSAGES[order.payment] ?? '');
    if (order.payment !== 'taken') return;
  } catch (error) {
    say(error.message);
    if (error.status < 500) return;
  }
  setTimeout(show, RECHECK_MS);
}

element('pay').addEventListener('click', async () => {
  element('pay').disabled = true;
  say('Paying…');
  // After an error the money may have been taken or not. Pressing again is safe, because the server charges once.
  await shop(`${path}/pay`, {}).catch((error) => {
    element('pay').disabled = false;
    throw error;
  });
  await show();
});
await show();
