export const element = (id) => document.getElementById(id);

export function say(message) {
  element('message').textContent = message;
}

/** Calls the shop's own server. */
export async function shop(path, body) {
  const post = body && { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
  const response = await fetch(`/api/${path}`, post);
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.message);
  return answer;
}

export function money(minorUnits, currency) {
  const format = new Intl.NumberFormat('en', { style: 'currency', currency });
  return format.format(minorUnits / 10 ** format.resolvedOptions().maximumFractionDigits);
}

export const describe = (order) =>
  `${order.quantity} × ${order.sku}, ${money(order.amount, order.currency)}: ${order.status}`;

addEventListener('unhandledrejection', (event) => say(event.reason.message));
addEventListener('error', (event) => say(event.error.message));
