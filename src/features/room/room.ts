import type { RoomTerms, Sale } from '../../sale/model.ts';
import { hashOfSeed } from '../draw/shuffle.ts';

/** What a sale says about its waiting room. */
export interface Room extends RoomTerms {
  saleId: string;
  startsAt: number;
  /** Secret until the start. */
  seed: string;
  seedHash: string;
}

/** By the catalog's own object, so that a crowd does not hash the seed for each call. */
const rooms = new WeakMap<Sale, Room>();

export function roomOf(sale: Sale): Room | undefined {
  const { id: saleId, terms, roomSeed: seed } = sale;
  if (terms.room === undefined || seed === undefined) return undefined;
  let room = rooms.get(sale);
  if (room === undefined) {
    room = { ...terms.room, saleId, startsAt: terms.startsAt, seed, seedHash: hashOfSeed(seed) };
    rooms.set(sale, room);
  }
  return room;
}
