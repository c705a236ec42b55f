import { expect } from 'vitest';
import {
  type Api,
  bodyOf,
  eventually,
  type Json,
  mintJwt,
  type Sale,
  secondsFromNow,
  uniqueId,
} from '../../support/api.ts';

/** A sale whose room is open, and which starts in half an hour. */
export const roomSale = (api: Api, admitPerMinute: number, fields: Json = {}) =>
  api.createSale({
    startsAt: secondsFromNow(1_800),
    room: { opensAt: secondsFromNow(-600), admitPerMinute },
    ...fields,
  });

export const publicRoom = async (api: Api, sale: Sale) => bodyOf(await api.get(`/seckill/sales/${sale.id}/room`));
export const adminRoom = async (api: Api, sale: Sale) => bodyOf(await api.admin('GET', `/admin/sales/${sale.id}/room`));

/** Moves the start to just after every entry so far. */
export async function startNow(api: Api, sale: Sale) {
  const { serverTime } = bodyOf(await api.get('/seckill/time'));
  await api.updateSale(sale, { startsAt: new Date(Date.parse(serverTime) + 5).toISOString() });
  await eventually(async () => expect((await publicRoom(api, sale)).seed).not.toBeNull());
}

export const setPace = (api: Api, sale: Sale, admitPerMinute: number) =>
  api.updateSale(sale, { room: { ...sale.definition.room, admitPerMinute } });

/** A buyer who has entered the room, and keeps the first pass. */
export async function entrant(api: Api, sale: Sale, id = uniqueId('buyer'), claims?: Json) {
  const buyer = api.buyer(id, mintJwt(id, claims));
  const first = bodyOf(await buyer.send('POST', '/seckill/room', { saleId: sale.id }));
  const call = (path: string, at: Api, fields?: Json) =>
    at.call('POST', path, { bearer: buyer.jwt, body: { saleId: sale.id, pass: first.pass, ...fields } });
  return {
    ...buyer,
    first,
    place: async (at = api) => bodyOf(await call('/seckill/room', at)),
    tryToken: (at = api, fields?: Json) => call('/seckill/token', at, fields),
    tryJoin: (fields: Json) => call('/seckill/line', api, fields),
  };
}
