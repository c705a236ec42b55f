// Holds a draw again, from its list as that streams in. It shares no code with the engine's shuffle, and keeps about 70
// bytes of each place in typed arrays, so that a phone can check a million.
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, hexToBytes, utf8ToBytes } from '@noble/hashes/utils.js';
import { randomnessOf } from '../chain.ts';
import { type Entrant, type Heading, listText, lotText, mixedSeedText, type Removed } from '../proof.ts';
import { type Finding, hashOf } from './claims.ts';

const [LOT_BYTES, TICKET_BYTES] = [32, 16];
const NOTHING = -1;
/** Stands for a SKU that the heading lacks. */
const UNKNOWN = -2;
const BUCKETS = 256;

interface Item {
  index: number;
  /** What is left of its own stock, and of each of its pools. */
  counters: { units: number }[];
}

export interface Result {
  winners: number;
  /** Of the ticket that was looked for, if it took part. */
  own: Pick<Entrant, 'rank' | 'won'> | undefined;
}

export class Recount {
  places = 0;
  removed = 0;
  /** The line of the ticket that is looked for. */
  own: Entrant | Removed | undefined;
  readonly #heading: Heading;
  readonly #ownTicket: string | undefined;
  readonly #seed: string;
  readonly #items: Map<string, Item>;
  readonly #digest = sha256.create();
  /** The first fault of each kind, and how many there are. One changed place can move nearly every rank. */
  readonly #faults = new Map<string, { first: string; count: number }>();
  /** Most entrants choose alike, and share one list. */
  readonly #sharedChoices = new Map<string, Item[]>();
  #lastTicket = '';
  #ownIndex = -1;
  // By the place's index in the list.
  readonly #lots: Uint8Array;
  readonly #tickets: Uint8Array;
  readonly #quantities: Uint16Array;
  readonly #listedRanks: Float64Array;
  readonly #listedWins: Int16Array;
  readonly #choices: Item[][] = [];

  constructor(heading: Heading, ownTicket: string | undefined) {
    const { seed, places, stock, pools = [] } = heading;
    this.#heading = heading;
    this.#ownTicket = ownTicket;
    this.#seed = 'round' in heading ? hashOf(mixedSeedText(seed, randomnessOf(heading.roundSignature))) : seed;
    const shared = new Map(pools.map(({ id, units }) => [id, { units }]));
    this.#items = new Map(
      stock.map(({ sku, units, pools: ids = [] }, index) => {
        return [sku, { index, counters: [{ units }, ...ids.flatMap((id) => shared.get(id) ?? [])] }];
      }),
    );
    this.#lots = new Uint8Array(places * LOT_BYTES);
    this.#tickets = new Uint8Array(places * TICKET_BYTES);
    this.#quantities = new Uint16Array(places);
    this.#listedRanks = new Float64Array(places);
    this.#listedWins = new Int16Array(places);
  }

  /** Takes the next line. Gives the reason if it cannot be a place of this draw. */
  add(place: Entrant | Removed): string | undefined {
    const { ticket } = place;
    if ('removed' in place) this.removed++;
    else {
      const choice = this.#choiceOf(place.skus);
      if (choice === undefined) return 'it repeats a SKU, or names one that the heading lacks';
      if (ticket === this.#ownTicket) this.#ownIndex = this.places;
      if (this.places < this.#heading.places) this.#keep(place, choice);
      this.places++;
    }
    if (ticket === this.#ownTicket) this.own = place;
    if (ticket === this.#lastTicket) this.#note('duplicate_ticket', () => `Ticket ${ticket} is listed again.`);
    if (ticket < this.#lastTicket) this.#note('list_unsorted', () => `Ticket ${ticket} is out of order.`);
    this.#lastTicket = ticket;
    this.#digest.update(utf8ToBytes(listText(place)));
    return undefined;
  }

  /** After the last line. The lots were made with the heading's hash, so they count only if this gives true. */
  matchesHeading(): boolean {
    const { places, removed = 0, listHash } = this.#heading;
    const counted = this.places === places && this.removed === removed;
    const figures = (drawn: number, out: number): string => `${drawn} places${out > 0 ? ` and ${out} removed` : ''}`;
    const detail = `The heading counts ${figures(places, removed)}, and the list has ${figures(this.places, this.removed)}.`;
    if (!counted) this.#note('count_mismatch', () => detail);
    const actual = bytesToHex(this.#digest.digest());
    if (actual !== listHash) this.#note('list_mismatch', () => `The list hashes to ${actual}, not to ${listHash}.`);
    return counted && actual === listHash;
  }

  /** Ranks the places and gives out the stock. `step` is awaited between short stretches of that work. */
  async draw(step: (ranked: number) => Promise<void>): Promise<Result> {
    const result: Result = { winners: 0, own: undefined };
    let rank = 0;
    for (const bucket of this.#buckets()) {
      for (const index of bucket.sort((a, b) => this.#compareLots(a, b))) {
        const won = this.#allot(index);
        this.#compare(index, ++rank, won);
        if (won !== NOTHING) result.winners++;
        if (index === this.#ownIndex) result.own = { rank, won: this.#heading.stock[won]?.sku ?? null };
      }
      await step(rank);
    }
    return result;
  }

  findings(): Finding[] {
    return [...this.#faults].map(([code, { first, count }]) => {
      return { code, detail: count === 1 ? first : `${first} And ${count - 1} more.` };
    });
  }

  #choiceOf(skus: readonly string[]): Item[] | undefined {
    const key = skus.join('\t');
    if (!this.#sharedChoices.has(key)) {
      const items = [...new Set(skus)].flatMap((sku) => this.#items.get(sku) ?? []);
      if (items.length === skus.length) this.#sharedChoices.set(key, items);
    }
    return this.#sharedChoices.get(key);
  }

  #keep({ ticket, quantity, rank, won }: Entrant, choice: Item[]): void {
    const index = this.places;
    this.#lots.set(sha256(utf8ToBytes(lotText(this.#seed, this.#heading.listHash, ticket))), index * LOT_BYTES);
    this.#tickets.set(hexToBytes(ticket), index * TICKET_BYTES);
    this.#quantities[index] = quantity;
    this.#listedRanks[index] = rank;
    this.#listedWins[index] = won === null ? NOTHING : (this.#items.get(won)?.index ?? UNKNOWN);
    this.#choices.push(choice);
  }

  /** The lots are hashes, so their first byte splits the work evenly into sorts that are each short. */
  #buckets(): number[][] {
    const buckets = Array.from({ length: BUCKETS }, (): number[] => []);
    for (let index = 0; index < this.places; index++) buckets[this.#lots[index * LOT_BYTES] ?? 0]?.push(index);
    return buckets;
  }

  #compareLots(a: number, b: number): number {
    for (let byte = 1; byte < LOT_BYTES; byte++) {
      const difference = (this.#lots[a * LOT_BYTES + byte] ?? 0) - (this.#lots[b * LOT_BYTES + byte] ?? 0);
      if (difference !== 0) return difference;
    }
    return 0;
  }

  #allot(index: number): number {
    const quantity = this.#quantities[index] ?? 0;
    const item = this.#choices[index]?.find(({ counters }) => counters.every(({ units }) => units >= quantity));
    for (const counter of item?.counters ?? []) counter.units -= quantity;
    return item?.index ?? NOTHING;
  }

  #compare(index: number, rank: number, won: number): void {
    const [listedRank, listedWin = UNKNOWN] = [this.#listedRanks[index], this.#listedWins[index]];
    if (rank === listedRank && won === listedWin) return;
    const ticket = (): string => bytesToHex(this.#tickets.subarray(index * TICKET_BYTES, (index + 1) * TICKET_BYTES));
    const prize = (item: number): string =>
      item === NOTHING ? 'nothing' : (JSON.stringify(this.#heading.stock[item]?.sku) ?? 'an unknown SKU');
    if (rank !== listedRank) {
      this.#note('wrong_rank', () => `Ticket ${ticket()} draws rank ${rank}, but is listed at ${listedRank}.`);
    }
    if (won !== listedWin) {
      this.#note(
        'wrong_winner',
        () => `Ticket ${ticket()} wins ${prize(won)}, but is listed with ${prize(listedWin)}.`,
      );
    }
  }

  #note(code: string, describe: () => string): void {
    const known = this.#faults.get(code);
    if (known) known.count++;
    else this.#faults.set(code, { first: describe(), count: 1 });
  }
}
