import { IdParams } from '../../api/common.ts';
import { formatTime } from '../../api/strings.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import { sendProblem, sendRefusal } from '../../http/problems.ts';
import { CACHEABLE } from '../../http/routes/catalog.ts';
import { couldExist, type Http, sendJson } from '../../http/routing.ts';
import { readSale } from '../../ledger/sales.ts';
import type { Clock } from '../../platform/clock.ts';
import type { Database } from '../../platform/sql/database.ts';
import { isRefusal } from '../../sale/commands.ts';
import { roomSeedIsPublic, type Sale, saleState } from '../../sale/model.ts';
import type { LiveSettings } from '../settings/live-settings.ts';
import { advanceOf, type Boards } from './boards.ts';
import { figuresOf, frontierAt } from './progress.ts';
import { type Room, roomOf } from './room.ts';
import type { Rooms } from './rooms.ts';
import { AdminRoom, EnterInput, PublicRoom, RoomPlace } from './schemas.ts';
import { readStored } from './store.ts';

/** One body serves all who ask within this long. */
const BODY_MS = 10;

interface Needs {
  settings: LiveSettings;
  clock: Clock;
}

export function enterRoute(http: Http, catalog: Catalog, rooms: Rooms): void {
  http.post(
    '/seckill/room',
    {
      config: { limitedAs: 'room' },
      schema: {
        summary: 'Enter the waiting room, or read a place in it',
        body: EnterInput,
        response: { 200: RoomPlace },
      },
    },
    async ({ body: { saleId, pass }, buyer }, reply) => {
      const sale = await catalog.visible(saleId);
      if (sale === undefined) return sendProblem(reply, 'unknown_sale');
      const place = await rooms.enter(sale, buyer, pass);
      return isRefusal(place) ? sendRefusal(reply, place) : place;
    },
  );
}

export function publicRoomRoute(http: Http, needs: Needs & { catalog: Catalog; boards: Boards }): void {
  const { catalog, boards, settings, clock } = needs;
  const bodies = new WeakMap<Room, { at: number; json: Buffer }>();
  http.get(
    '/seckill/sales/:id/room',
    { schema: { summary: 'Read how far admission has come', params: IdParams, response: { 200: PublicRoom } } },
    async ({ params: { id } }, reply) => {
      const sale = couldExist(id) ? await catalog.visible(id) : undefined;
      reply.header('cache-control', CACHEABLE);
      if (sale === undefined) return sendProblem(reply, 'unknown_sale');
      const room = roomOf(sale);
      if (room === undefined) return sendProblem(reply, 'no_room');
      const reading = await boards.read(sale, room);
      const now = clock.now();
      let body = bodies.get(room);
      if (body === undefined || Math.abs(now - body.at) >= BODY_MS) {
        const view: PublicRoom = {
          ...termsView(sale, room, settings.current.paused, now),
          ...advanceOf(room, reading, now),
          soldOut: reading.soldOut,
          waitlist: (sale.terms.waitlist || sale.draw !== undefined) && now < (sale.terms.lineClosesAt ?? Infinity),
        };
        body = { at: now, json: Buffer.from(JSON.stringify(view)) };
        bodies.set(room, body);
      }
      return sendJson(reply, body.json);
    },
  );
}

export function adminRoomRoute(http: Http, { database, settings, clock }: Needs & { database: Database }): void {
  http.get(
    '/admin/sales/:id/room',
    { schema: { summary: "Read a waiting room's figures", params: IdParams, response: { 200: AdminRoom } } },
    async ({ params: { id } }, reply) => {
      const sale = couldExist(id) ? await readSale(database, id) : undefined;
      if (sale === undefined) return sendProblem(reply, 'unknown_sale');
      const room = roomOf(sale);
      if (room === undefined) return sendProblem(reply, 'no_room');
      if (sale.archivedAt !== undefined) {
        return sendRefusal(reply, {
          refused: 'archived',
          detail: "An archived sale does not keep its room's figures.",
        });
      }
      const { counts, progress } = await readStored(database, room);
      const now = clock.now();
      return {
        ...termsView(sale, room, settings.current.paused, now),
        ...figuresOf(progress, counts, now),
        frontier: frontierAt(progress.board, now),
        movedAt: progress.pace ? formatTime(progress.pace.at) : null,
      };
    },
  );
}

type TermsView = Omit<PublicRoom | AdminRoom, 'frontier' | 'waiting'>;

function termsView(sale: Sale, room: Room, allPaused: boolean, now: number): TermsView {
  return {
    saleId: sale.id,
    state: saleState({ ...sale, paused: sale.paused || allPaused }, now),
    serverTime: formatTime(now),
    opensAt: formatTime(room.opensAt),
    startsAt: formatTime(room.startsAt),
    admitPerMinute: room.admitPerMinute,
    seedHash: room.seedHash,
    seed: roomSeedIsPublic(sale, now) ? room.seed : null,
  };
}
