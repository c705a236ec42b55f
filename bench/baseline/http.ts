// What the baseline's gateway and the peers written in Node have in common.

import Fastify, { type FastifyRequest } from 'fastify';
import type { Buyer } from '../../src/checkout/buyer.ts';
import { createIdentity } from '../../src/http/identity/identity.ts';
import { READY_LINE, requireEnv } from './names.ts';

export type PurchaseRoute = { Body: { saleId: string; sku: string; token: string } };
export type SaleRoute = { Params: { id: string }; Body: { items: { sku: string; price: number; stock: number }[] } };

export const app = Fastify();
// The engine's own check, so that neither side gains by its JWT code.
const { verify } = createIdentity({ secret: requireEnv('JWT_SECRET') }, Date.now);

export function buyerOf(request: FastifyRequest): string {
  try {
    return (verify(request.headers.authorization?.slice('Bearer '.length) ?? '') as Buyer).id;
  } catch {
    throw Object.assign(new Error('unauthenticated'), { statusCode: 401 });
  }
}

export function bodyOfStrings(...names: string[]) {
  const properties = Object.fromEntries(names.map((name) => [name, { type: 'string' }]));
  return { schema: { body: { type: 'object', required: names, properties } } };
}

export async function listen(): Promise<void> {
  await app.listen({ host: '127.0.0.1', port: Number(requireEnv('PORT')) });
  console.log(READY_LINE);
}
