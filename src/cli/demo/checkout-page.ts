interface ShownOrder {
  id: string;
  buyerId: string;
  sku: string;
  quantity: number;
  amount: number;
  currency: string;
  status: string;
  payBy: string;
}

export function checkoutPage(order: ShownOrder): string {
  const facts: Record<string, string> = {
    Order: order.id,
    Buyer: order.buyerId,
    Item: `${order.quantity} × ${order.sku}`,
    Amount: formatMoney(order.amount, order.currency),
    Status: order.status,
    'Pay by': order.payBy,
  };
  const rows = Object.entries(facts).map(([name, value]) => `<dt>${name}</dt><dd>${escapeHtml(value)}</dd>`);
  return page(`<dl>${rows.join('\n')}</dl>\n<p>A real shop would take the payment here.</p>`);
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
  body { font: 1rem/1.5 system-ui, sans-serif; max-width: 36rem; margin: 3rem auto; padding: 0 1rem; }
  dl { display: grid; grid-template-columns: max-content 1fr; gap: 0.5rem 1.5rem; }
  dt { font-weight: 600; }
  dd { margin: 0; overflow-wrap: anywhere; }
</style>
<main>
<h1>Pretend checkout</h1>
${content}
</main>
</html>
`;
}

function formatMoney(minorUnits: number, currency: string): string {
  const format = new Intl.NumberFormat('en', { style: 'currency', currency });
  return format.format(minorUnits / 10 ** (format.resolvedOptions().maximumFractionDigits ?? 0));
}

function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
