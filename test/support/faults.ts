import { Redis } from 'ioredis';
import { expect, onTestFinished, vi } from 'vitest';
import { Keys } from '../../src/platform/redis/keys.ts';
import { Link } from '../../src/platform/sql/link.ts';
import { type Api, bodyOf, eventually, type Json, type Sale } from './api.ts';
import type { startEngine } from './engine.ts';
import { startRedis } from './servers.ts';
import { type Deployment, eachSetup, WITH_REDIS } from './setups.ts';

type Instance = Awaited<ReturnType<typeof startEngine>>;

export const NO_WORKER = { SPILLWAY_ROLES: 'catalog,gateway,admin,scheduler' };
export const FRONT_ONLY = { SPILLWAY_ROLES: 'catalog,gateway,admin' };

/** A suite with a gate, whose tests start their own instances. */
export const faultSuite = (name: string, suite: (deployment: Deployment) => void) =>
  eachSetup(name, suite, { only: WITH_REDIS, autostart: false });

export async function ownRedis() {
  const server = await startRedis();
  onTestFinished(server.stop);
  return server;
}

export function redisAt(url: string | undefined) {
  const redis = new Redis(url as string).on('error', () => {});
  onTestFinished(() => redis.disconnect());
  return redis;
}

export const keysOf = ({ app }: Instance, sale: Sale) => new Keys(app.parts.deployment.id).sale(sale.id);

export const configure = async (api: Api, settings: Json) =>
  bodyOf(await api.admin('PATCH', '/admin/settings', settings));

export const QUICK_BREAKER = { breaker: { errorPercent: 20, openSeconds: 1 } };

/** For tests that count a worker's attempts. A database that stalls for a second would make it start again. */
export const keepWorkersOnTheirMessages = () => vi.spyOn(Link.prototype, 'silent', 'get').mockReturnValue(false);

/** For tests that count a crowd's answers. A stall of this machine would turn some into `busy`, or send them to SQL. */
export async function outwaitStalls({ app }: Instance, admin: Api) {
  await configure(admin, { maxDelayMs: 60_000 });
  await eventually(() => expect(app.parts.settings.current.maxDelayMs).toBe(60_000));
  Object.assign(app.parts.redis?.options ?? {}, { commandTimeout: 60_000, socketTimeout: 60_000 });
}

/** A new buyer's purchase that the gate admits. */
export async function admit(api: Api, sale: Sale, buyer = api.buyer()) {
  const { token, requestId } = await buyer.token(sale);
  bodyOf(await buyer.buy(sale, { token }), 202);
  return { buyer, token, requestId, result: () => buyer.result(sale, requestId) };
}

/** Waits until the gate is at the journal's head, and purchases go through it. */
export async function backOnGate({ app, api }: Instance, sale: Sale) {
  const { gate, sync } = app.parts;
  await eventually(async () => {
    expect(await sync?.survey()).not.toContain(sale.id);
    expect(gate?.breaker.open).toBe(false);
  });
  expect(await (await admit(api, sale)).result()).toMatchObject({ status: 'SUCCESS' });
  await api.cleanAudit(sale);
}
