import { formatMoney } from '../../api/money.ts';

interface ShownOrder {
  id: string;
  saleId: string;
  buyerId: string;
  lines: readonly { sku: string; quantity: number }[];
  amount: number;
  currency: string;
  status: string;
  payBy: string;
}

const NOTES: Readonly<Record<string, string>> = {
  UNPAID: 'No money moves. Each button makes the admin API call that a real checkout would.',
  PAID: 'Paid. A real shop would now ship the order.',
  CANCELLED: 'Cancelled. Its units went back on sale.',
  EXPIRED: 'Not paid in time. Its units went back on sale.',
  REFUND_DUE: 'The payment came after the order had lost its units. A real shop would now return the money.',
  REFUNDED: 'Refunded.',
};

/** `refusal` is why the button that was just pressed did nothing. */
export function checkoutPage(order: ShownOrder, refusal?: string): string {
  const facts: Record<string, string> = {
    Order: order.id,
    Buyer: order.buyerId,
    Item: order.lines.map((line) => `${line.quantity} × ${line.sku}`).join(', '),
    Amount: formatMoney(order.amount, order.currency, 'en'),
    Status: order.status,
    'Pay by': order.payBy,
  };
  const rows = Object.entries(facts).map(([name, value]) => `<dt>${name}</dt><dd>${escapeHtml(value)}</dd>`);
  const button = (action: string, label: string): string =>
    `<button formaction="/demo/checkout/${action}?order=${escapeHtml(order.id)}">${label}</button>`;
  const parts = [
    refusal && `<p role="alert"><strong>${escapeHtml(refusal)}</strong></p>`,
    `<dl>${rows.join('\n')}</dl>`,
    order.status === 'UNPAID' && `<form method="post">${button('pay', 'Pay')} ${button('cancel', 'Cancel')}</form>`,
    `<p>${NOTES[order.status] ?? ''}</p>`,
    `<nav><a href="/sale/${escapeHtml(order.saleId)}">Back to the sale</a> <a href="/console">Console</a></nav>`,
  ];
  return page(parts.filter(Boolean).join('\n'));
}

export function unknownOrderPage(): string {
  return page('<p>There is no such order. Buy an item, then open the <code>checkoutUrl</code> of the order.</p>');
}

function page(content: string): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Pretend checkout</title>
<style>
  :root { color-scheme: light dark; background: light-dark(#faf8f5, #141312); }
  body { font: 1rem/1.5 system-ui, sans-serif; max-width: 32rem; margin: 3rem auto; padding: 0 1.125rem; }
  h1 { letter-spacing: -0.025em; }
  dl { display: grid; grid-template-columns: max-content 1fr; gap: 0.5rem 1.5rem; padding: 1.25rem; }
  dl, button { border: 1px solid #8886; border-radius: 10px; }
  dt { opacity: 0.7; }
  dd { margin: 0; overflow-wrap: anywhere; }
  form, nav { display: flex; gap: 1rem; }
  button { flex: 1; padding: 0.75rem; background: none; font: inherit; font-weight: 600; cursor: pointer; }
  button:first-child { background: CanvasText; color: Canvas; }
  a { color: inherit; }
</style>
<main>
<h1>Pretend checkout</h1>
${content}
</main>
</html>
`;
}

function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
