import { expect } from 'vitest';
import { type Api, bodyOf, eventually, type Json } from '../../support/api.ts';

export const NONE = { active: false, reason: null, since: null };

export const stateOf = async (api: Api) => bodyOf(await api.admin('GET', '/admin/quarantine'));
export const lostOrders = async (api: Api) => bodyOf(await api.admin('GET', '/admin/quarantine/orders')).orders;
export const lift = async (api: Api) => bodyOf(await api.admin('DELETE', '/admin/quarantine'), 204);
export const enter = async (api: Api, orders: Json[]) =>
  bodyOf(await api.admin('POST', '/admin/quarantine/orders', { orders }));
export const pay = async (api: Api, { id }: Json) =>
  bodyOf(await api.admin('POST', `/admin/orders/${id}/pay`, { paymentId: `pay-${id}` }));

export const quarantined = (api: Api, reason: string) =>
  eventually(async () => expect(await stateOf(api)).toEqual({ active: true, reason, since: expect.any(String) }));

/** Has an instance make every check that could start a quarantine, and expects none. */
export async function expectNone({ api, app }: Json) {
  await app.parts.watcher.tick();
  await app.parts.sync?.checkGates();
  expect(await stateOf(api)).toEqual(NONE);
}
