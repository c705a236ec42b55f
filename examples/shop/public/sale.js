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
const sale = await spillway.sale(saleId);
const [item] = sale.items;
element('offer').textContent = `${item.title}, ${money(item.price, sale.currency)}: ${item.available} left`;

/** A purchase whose outcome is not known yet. It outlives a reload, so that it is resumed rather than repeated. */
const held = () => JSON.parse(sessionStorage.getItem(saleId));

async function buy() {
  element('buy').disabled = true;
  say('Buying…');
  const onSend = (purchase) => sessionStorage.setItem(saleId, JSON.stringify(purchase));
  const outcome = await spillway.buy(held() ?? { saleId, sku: item.sku }, { onSend }).finally(() => {
    element('buy').disabled = false;
  });
  if (outcome.status === 'UNKNOWN') return say('No answer yet. Press Buy to check: you will not buy twice.');
  sessionStorage.removeItem(saleId);
  if (outcome.status === 'SUCCESS') location.assign(outcome.order.checkoutUrl);
  else say(MESSAGES[outcome.code] ?? `That did not work (${outcome.code}).`);
}
element('buy').addEventListener('click', buy);

element('login').addEventListener('submit', async (event) => {
  event.preventDefault();
  await shop(event.submitter.value, Object.fromEntries(new FormData(event.target)));
  location.reload();
});

const orders = await shop('orders').catch(() => undefined);
element(orders ? 'buy' : 'login').hidden = false;
for (const order of orders ?? []) {
  const link = Object.assign(document.createElement('a'), { href: order.checkoutUrl, textContent: describe(order) });
  element('orders').appendChild(document.createElement('li')).append(link);
}
if (orders && held()) await buy();
