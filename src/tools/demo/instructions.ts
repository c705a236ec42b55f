import { SALE_ID, SKU } from './sale.ts';

/** The commands hold no comments and no "!", which interactive shells would trip over when they are pasted. */
export function instructions(url: string, adminKeyFile: string): string {
  return String.raw`
The Spillway demo is running at ${url}

  Storefront  ${url}/sale/${SALE_ID}
  Console     ${url}/console
  Admin key   ${adminKeyFile}
  Sale        ${url}/seckill/sales/${SALE_ID}
  OpenAPI     ${url}/openapi.json

Open the storefront to buy, and the console, with the admin key, to watch.
A browser is always the same guest. To be a second buyer, open a private window.

Or paste this into another terminal. It logs in as a new buyer, fetches a token, buys, and shows the order:

    JWT=$(curl -sS -X POST '${url}/demo/login' | sed 's/.*"jwt":"\([^"]*\)".*/\1/')
    TOKEN=$(curl -sS '${url}/seckill/token' -H "Authorization: Bearer $JWT" \
      -H 'Content-Type: application/json' -d '{"saleId":"${SALE_ID}"}' | sed 's/.*"token":"\([^"]*\)".*/\1/')
    curl -sS -w '\n' '${url}/seckill' -H "Authorization: Bearer $JWT" \
      -H 'Content-Type: application/json' -d '{"saleId":"${SALE_ID}","sku":"${SKU}","token":"'"$TOKEN"'"}'

Open the order's checkoutUrl in a browser to pay or cancel at the pretend checkout. Ctrl-C stops the demo.`;
}
