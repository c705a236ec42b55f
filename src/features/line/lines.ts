import type { Gate } from '../../gate/gate.ts';
import { LEDGER_BATCH, type Submitter } from '../../ledger/commit/committer.ts';
import { frontOfLine, loadPlaces } from '../../ledger/places.ts';
import { Batcher } from '../../platform/batcher.ts';
import type { Database } from '../../platform/sql/database.ts';
import { isRefusal, type Join, type Outcome, type Placed } from '../../sale/commands.ts';
import type { Place } from '../../sale/line/place.ts';

/** Positions up to this one are exact. Later positions are estimates, which still count places that have left. */
export const EXACT_POSITIONS = 1_000;

/** A buyer's side of the line. */
export class Lines {
  readonly #committer: Submitter;
  readonly #gate: Gate | undefined;
  readonly #reads: Batcher<string, Placed | undefined>;

  constructor(database: Database, committer: Submitter, gate: Gate | undefined) {
    this.#committer = committer;
    this.#gate = gate;
    this.#reads = new Batcher({
      maxBatch: LEDGER_BATCH,
      maxRunning: 2,
      maxWaiting: 10_000,
      run: (saleId, buyerIds) =>
        database.read(async (db) => {
          const places = await loadPlaces({ db, dialect: database.dialect, saleId }, buyerIds);
          const counted = [...places.values()].some((place) => place.turn !== null);
          const front = counted ? await frontOfLine(db, saleId, EXACT_POSITIONS) : [];
          return buyerIds.map((buyerId) => {
            const place = places.get(buyerId);
            return place && { place, position: positionOf(place, front) };
          });
        }),
    });
  }

  async join(saleId: string, command: Join): Promise<Outcome<Join>> {
    let outcome = await this.#committer.submit(saleId, command);
    if (isRefusal(outcome) && outcome.refused === 'in_stock' && (await this.#soldOutAtGate(saleId, command))) {
      outcome = await this.#committer.submit(saleId, { ...command, soldOutAtGate: true });
    }
    if (isRefusal(outcome) || outcome.place.turn === null || outcome.position !== undefined) return outcome;
    return (await this.read(saleId, command.placeRequest.buyerId)) ?? outcome;
  }

  read(saleId: string, buyerId: string): Promise<Placed | undefined> {
    return this.#reads.submit(saleId, buyerId);
  }

  async #soldOutAtGate(saleId: string, { placeRequest }: Join): Promise<boolean> {
    const onOffer = await this.#gate?.onOffer(saleId, [...placeRequest.skus]).catch(() => null);
    return onOffer?.every((units) => units < placeRequest.quantity) ?? false;
  }
}

export function positionOf({ turn }: Place, front: readonly number[]): number | undefined {
  if (turn === null) return undefined;
  const index = front.findIndex((other) => other >= turn);
  if (index >= 0) return index + 1;
  return front.length + (front.length < EXACT_POSITIONS ? 1 : turn - (front.at(-1) ?? 0));
}
