import type { FastifyInstance, LightMyRequestResponse } from 'fastify';

type Method = 'GET' | 'PUT' | 'POST' | 'PATCH';

export type AdminClient = (method: Method, path: string, body?: object) => Promise<LightMyRequestResponse>;

/** The demo plays the shop, so it has only what a shop has: the admin API. */
export function adminClient(http: FastifyInstance, adminKey: string): AdminClient {
  return (method, path, body) =>
    http.inject({ method, url: `/admin${path}`, headers: { authorization: `Bearer ${adminKey}` }, body });
}
