export const element = (id) => document.getElementById(id);

export function say(message) {
  element('message').textContent = message;
}

/** Calls the shop's own server. An error has a message for the buyer, and a `status` if the shop answered. */
export async function shop(path, body) {
  const post = body && { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
  const response = await fetch(`/api/${path}`, post).catch(() => undefined);
  const answer = await response?.json().catch(() => undefined);
  if (response?.ok && answer) return answer;
  const message = answer?.message ?? 'The shop did not answer. Check your connection, and try again.';
  throw Object.assign(new Error(message), { status: response?.status });
}

/** Spillway counts in the minor units of ISO 4217. Browsers use other digits for some currencies, such as IDR. */
const DIGITS = { CNY: 2, EUR: 2, GBP: 2, JPY: 0, USD: 2 };

export function money(minorUnits, currency) {
  const digits = DIGITS[currency];
  if (digits === undefined) throw new Error(`Add ${currency} to DIGITS in common.js.`);
  const format = new Intl.NumberFormat('en', { style: 'currency', currency, minimumFractionDigits: digits });
  return format.format(minorUnits / 10 ** digits);
}

export function describe({ lines, amount, currency, status, payment }) {
  const goods = lines.map(({ quantity, sku }) => `${quantity} × ${sku}`).join(', ');
  return `${goods}, ${money(amount, currency)}: ${payment === 'taken' ? 'Confirming' : status}`;
}

// The Back button can revive a page as it was, after its buyer has paid or logged out.
addEventListener('pageshow', (event) => event.persisted && location.reload());
addEventListener('unhandledrejection', (event) => say(event.reason.message));
addEventListener('error', (event) => say(event.error.message));
