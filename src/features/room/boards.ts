import type { SalePages } from '../../catalog/pages.ts';
import { type Curve, countBelow } from '../../client/standing.ts';
import type { StockedSale } from '../../ledger/sales.ts';
import { waitAtMost } from '../../platform/loop.ts';
import { Refreshing } from '../../platform/refreshing.ts';
import type { Database } from '../../platform/sql/database.ts';
import { buyable } from '../../sale/add-ons.ts';
import { slotEndOf } from '../../sale/slots.ts';
import { totalOf } from './curve.ts';
import { type Board, EMPTY_BOARD, frontierAt } from './progress.ts';
import type { Room } from './room.ts';
import { readBoard } from './store.ts';

/** Together well below the notice that the scheduler gives of a new frontier. */
const LIFETIME = { freshMs: 150, staleMs: 100 };
/** A Redis that hangs must not make the frontier late. */
const STOCK_PATIENCE_MS = 50;

export interface Reading {
  /** Undefined until somebody's entry is stored. */
  board: Board | undefined;
  /** For the crowd, which cannot buy what is held back for access codes. */
  soldOut: boolean;
  soldOutWithCode: boolean;
}

/** What this process knows of each room. It reads a room's row a few times a second, and only while buyers ask. */
export class Boards {
  readonly #database: Database;
  readonly #pages: SalePages;
  readonly #now: () => number;
  readonly #readings = new WeakMap<Room, Refreshing<Reading>>();

  constructor(database: Database, pages: SalePages, now: () => number) {
    this.#database = database;
    this.#pages = pages;
    this.#now = now;
  }

  read(sale: StockedSale, room: Room): Reading | Promise<Reading> {
    let reading = this.#readings.get(room);
    if (reading === undefined) {
      reading = new Refreshing(LIFETIME, this.#loader(sale, room));
      this.#readings.set(room, reading);
    }
    return reading.get();
  }

  /** While a store is away, what was last read stands, and buyers can still enter. The breakers report the outage. */
  #loader(sale: StockedSale, room: Room): () => Promise<Reading> {
    const last: Reading = { board: undefined, soldOut: false, soldOutWithCode: false };
    const readStock = async (): Promise<void> => {
      const now = this.#now();
      const { onOffer } = await this.#pages.of(sale, now);
      const left = sale.items
        .map((item) => item.terms)
        .filter((item, index) => onOffer[index] !== 0 && now < slotEndOf(sale.terms, item));
      last.soldOut = buyable(left.filter((item) => !item.codeOnly)).length === 0;
      last.soldOutWithCode = buyable(left).length === 0;
    };
    return async () => {
      const stock = waitAtMost(STOCK_PATIENCE_MS, readStock());
      last.board = await readBoard(this.#database, room).catch(() => last.board);
      await stock;
      return last;
    };
  }
}

/** How far admission has come. */
export interface Advance {
  frontier: number;
  waiting: number;
  crowd: Curve;
  placesPerMinute: number;
}

export function advanceOf({ admitPerMinute }: Room, { board = EMPTY_BOARD }: Reading, now: number): Advance {
  const { crowd, turnout } = board;
  const frontier = frontierAt(board, now);
  const waiting = Math.round(totalOf(crowd) - countBelow(crowd, frontier));
  return { frontier, waiting, crowd, placesPerMinute: Math.max(Math.round(admitPerMinute / turnout), 1) };
}
