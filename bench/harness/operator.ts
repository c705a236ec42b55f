import { Client } from 'undici';
import type { Shop } from './shop.ts';

/** On a new connection, as an operator's would be: it has to be accepted among the crowd's. */
export async function timeOperatorCall(shop: Shop, method: 'GET' | 'POST', path: string): Promise<number> {
  const client = new Client(shop.url);
  const began = performance.now();
  try {
    const headers = { authorization: `Bearer ${shop.adminKey}` };
    const { statusCode, body } = await client.request({ method, path, headers });
    const text = await body.text();
    if (statusCode !== 200) throw new Error(`${method} ${path} answered ${statusCode}: ${text}`);
    return performance.now() - began;
  } finally {
    await client.destroy();
  }
}
