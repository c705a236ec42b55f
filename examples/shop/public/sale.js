import { createClient } from 'spillway/client';
import { describe, element, money, say, shop } from './common.js';

const MESSAGES = {
  not_started: 'The sale has not started.',
  ended: 'The sale is over.',
  paused: 'The sale is paused. Try again soon.',
  sold_out: 'Sold out.',
  limit_reached: 'You have had your share of this sale.',
};

const { spillwayUrl, saleId } = await shop('config');
const spillway = createClient({ url: spillwayUrl, jwt: async () => (await shop('jwt')).jwt });
const account = await shop('account').catch((error) => {
  if (error.status !== 401) throw error;
});

element('login').addEventListener('submit', async (event) => {
  event.preventDefault();
  await shop(event.submitter.value, Object.fromEntries(new FormData(event.target)));
  location.reload();
});
element('logout').addEventListener('click', async () => {
  await shop('logout', {});
  // The client keeps its JWT, so the next buyer needs a new page.
  location.reload();
});
element(account ? 'logout' : 'login').hidden = false;

for (const order of account ? await shop('orders') : []) {
  const link = Object.assign(document.createElement('a'), { href: `/checkout?order=${order.id}` });
  link.textContent = describe(order);
  element('orders').appendChild(document.createElement('li')).append(link);
}

const sale = await spillway.sale(saleId);
const [item] = sale.items;
const left = typeof item.available === 'number' ? `: ${item.available} left` : '';
element('offer').textContent = `${item.title}, ${money(item.price, sale.currency)}${left}`;

// A purchase whose outcome is not known yet outlives a reload, so that it is resumed rather than repeated.
// It is kept under the account's id, so that the next buyer on this device does not resume it.
const heldKey = `${saleId} ${account?.id}`;
const held = () => JSON.parse(sessionStorage.getItem(heldKey));

async function buy() {
  element('buy').disabled = true;
  say('Buying…');
  const onSend = (purchase) => sessionStorage.setItem(heldKey, JSON.stringify(purchase));
  const outcome = await spillway.buy(held() ?? { saleId, sku: item.sku }, { onSend }).catch((error) => {
    element('buy').disabled = false;
    throw error;
  });
  if (outcome.status !== 'UNKNOWN') sessionStorage.removeItem(heldKey);
  // The button stays disabled while the checkout loads, or one more tap would make a second order.
  if (outcome.status === 'SUCCESS') return location.assign(outcome.order.checkoutUrl);
  element('buy').disabled = false;
  if (outcome.status === 'UNKNOWN') return say('No answer yet. Press Buy to check: you will not buy twice.');
  say(MESSAGES[outcome.code] ?? `That did not work (${outcome.code}).`);
}
element('buy').addEventListener('click', buy);
element('buy').hidden = !account;
if (account && held()) await buy();
