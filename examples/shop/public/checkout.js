import { describe, element, say, shop } from './common.js';

const MESSAGES = {
  kept: 'Thank you. Your order is paid.',
  taken: 'We have your payment, and will confirm the order shortly.',
  returned: 'This order could no longer take your payment, so we have returned it.',
};

const path = `orders/${encodeURIComponent(new URLSearchParams(location.search).get('order'))}`;
// One for each visit, so that a double click pays once.
const attempt = crypto.randomUUID();

async function show() {
  const order = await shop(path);
  element('order').textContent = describe(order);
  element('pay').hidden = order.status !== 'UNPAID';
}

element('pay').addEventListener('click', async () => {
  say(MESSAGES[(await shop(`${path}/pay`, { attempt })).state]);
  await show();
});
await show();
