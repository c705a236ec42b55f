// Checks a draw by holding it again. Nothing that the proof claims is believed before it has been recomputed.
import { type Chain, type Prizes, roundDueAt } from '../../../sale/line/beacon.ts';
import { QUICKNET } from '../chain.ts';
import type { BeaconHeading, Heading } from '../proof.ts';
import { checkBeacon, checkHead, checkReceipt, checkReceiptApplies, checkSeed, type Finding } from './claims.ts';
import { type HeldReceipt, linesOf, readHead, readHeading, readPlace, readReceipt, UnreadableError } from './read.ts';
import { Recount, type Result } from './recount.ts';

/** After this much work, the page gets a turn to draw itself and to handle taps. */
const WORK_MS = 50;
/** Reading and hashing take about this share of the time, and ranking takes the rest. */
const READING_SHARE = 0.9;

/** Without something that was saved before the draw, a proof can only be compared with itself. */
export interface VerifyOptions {
  /** The sale's `draw.seedHash`. */
  seedHash?: string | undefined;
  /** A receipt, or the whole place. */
  receipt?: unknown;
  /** The sale's `draw.head`, or the whole sale, as it was saved before the round was due. */
  head?: unknown;
  /** A chain to trust besides drand's quicknet. */
  chain?: Chain | undefined;
  /** Is told the share that is done, from 0 to 1. */
  onProgress?: ((share: number) => void) | undefined;
  signal?: AbortSignal | undefined;
}

export interface Verification extends Prizes {
  ok: boolean;
  algorithm: string;
  saleId: string;
  seedHash: string;
  listHash: string;
  places: number;
  removed: number;
  /** Recomputed, as is the receipt's result. Null if the list is not the one that the heading describes. */
  winners: number | null;
  /** Null without a beacon, or with an unknown chain. `late`: the head says that it was signed after `dueAt`. */
  beacon: { chainHash: string; round: number; dueAt: string; signedAt: string; late: boolean; key: string } | null;
  /** Has `head` also if the receipt names a head. */
  comparedWith: ('seed-hash' | 'receipt' | 'head')[];
  /** A place that the shop removed has no rank. */
  receipt: { ticket: string; quantity: number; rank: number | null; won: string | null; removed?: true } | null;
  findings: Finding[];
}

type Step = (share: number) => Promise<void>;

/** Gives a verdict on a proof. Throws an `UnreadableError` if the proof, the receipt or the head is no such thing. */
export async function verifyDraw(
  proof: ReadableStream<Uint8Array>,
  options: VerifyOptions = {},
): Promise<Verification> {
  const receipt = options.receipt === undefined ? undefined : readReceipt(options.receipt);
  const head = options.head === undefined ? undefined : readHead(options.head);
  const step = pace(options);
  const { heading, recount, damage } = await readProof(proof, receipt?.ticket, step);
  const { algorithm, saleId, seedHash, listHash, places, stock, pools } = heading;
  const drawable = damage === undefined && recount.matchesHeading();
  const result = drawable
    ? await recount.draw((ranked) => step(READING_SHARE + ((1 - READING_SHARE) * ranked) / (places + 1)))
    : undefined;

  const unfit = receipt && checkReceiptApplies(heading, receipt);
  const held = unfit ? undefined : receipt;
  const withBeacon = 'round' in heading ? heading : undefined;
  const chain = [QUICKNET, options.chain].find((each) => each?.hash === withBeacon?.chainHash);
  const findings = [
    ...checkSeed(heading, options.seedHash, held?.seedHash),
    ...(withBeacon ? await checkBeacon(withBeacon, chain) : []),
    ...(head ? checkHead(heading, head) : []),
    ...(damage === undefined ? recount.findings() : [{ code: 'damaged', detail: damage }]),
    ...(unfit ? [unfit] : []),
    ...(held && damage === undefined ? checkReceipt(heading, held, recount.own) : []),
  ];
  const comparedWith: Verification['comparedWith'] = [];
  if (options.seedHash !== undefined) comparedWith.push('seed-hash');
  if (receipt) comparedWith.push('receipt');
  if (head || (held && 'headHash' in held && held.headHash !== undefined)) comparedWith.push('head');
  options.onProgress?.(1);
  return {
    ok: findings.length === 0,
    algorithm,
    saleId,
    seedHash,
    listHash,
    places: recount.places,
    removed: recount.removed,
    stock,
    pools,
    winners: result?.winners ?? null,
    beacon: withBeacon && chain ? beaconOf(withBeacon, chain) : null,
    comparedWith,
    receipt: held && result ? resultFor(held, recount, result) : null,
    findings,
  };
}

function pace({ onProgress, signal }: VerifyOptions): Step {
  let restAt = 0;
  return async (share) => {
    signal?.throwIfAborted();
    if (performance.now() < restAt) return;
    onProgress?.(share);
    await new Promise((resolve) => setTimeout(resolve));
    restAt = performance.now() + WORK_MS;
  };
}

interface Read {
  heading: Heading;
  recount: Recount;
  /** Why the list could not be read to its end. */
  damage?: string | undefined;
}

async function readProof(proof: ReadableStream<Uint8Array>, ticket: string | undefined, step: Step): Promise<Read> {
  let read: Read | undefined;
  let number = 0;
  for await (const lines of linesOf(proof)) {
    for (const line of lines) {
      number++;
      if (line.trim() === '') continue;
      if (read === undefined) {
        const heading = readHeading(line);
        read = { heading, recount: new Recount(heading, ticket), damage: checkStock(heading) };
      } else {
        const place = readPlace(line);
        const fault = typeof place === 'string' ? place : read.recount.add(place);
        if (fault !== undefined) read.damage = `Line ${number} is no place: ${fault}.`;
      }
      if (read.damage !== undefined) return read;
    }
    await step(read ? READING_SHARE * Math.min(1, read.recount.places / (read.heading.places + 1)) : 0);
  }
  if (read === undefined) throw new UnreadableError('proof', 'is empty');
  return read;
}

function checkStock({ stock, pools = [] }: Prizes): string | undefined {
  const repeats = (names: string[]): boolean => new Set(names).size < names.length;
  const ids = new Set(pools.map(({ id }) => id));
  if (repeats(stock.map(({ sku }) => sku))) return 'The heading repeats a SKU.';
  if (ids.size < pools.length || stock.some((item) => repeats(item.pools ?? []))) return 'The heading repeats a pool.';
  const known = stock.every((item) => item.pools?.every((id) => ids.has(id)) ?? true);
  return known ? undefined : 'An item in the heading names a pool that the heading lacks.';
}

function beaconOf({ chainHash, round, signedAt, key }: BeaconHeading, chain: Chain): Verification['beacon'] {
  const dueAt = roundDueAt(chain, round);
  return { chainHash, round, dueAt: new Date(dueAt).toJSON(), signedAt, late: Date.parse(signedAt) >= dueAt, key };
}

function resultFor(
  { ticket, quantity }: HeldReceipt,
  { own: listed }: Recount,
  { own }: Result,
): Verification['receipt'] {
  if (listed === undefined) return null;
  if ('removed' in listed) return { ticket, quantity, rank: null, won: null, removed: true };
  return own ? { ticket, quantity: listed.quantity, ...own } : null;
}
