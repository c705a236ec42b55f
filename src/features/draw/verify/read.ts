// Proofs, heads and receipts come from strangers, so every value is checked for form before it is used.
import { SALE_ID_PATTERN } from '../../../sale/ids.ts';
import { LIMITS } from '../../../sale/limits.ts';
import type { DrawHead } from '../../../sale/line/beacon.ts';
import {
  type Entrant,
  FIRST_ALGORITHM,
  type Heading,
  type PlainReceipt,
  type Removed,
  SECOND_ALGORITHM,
  type SignedReceipt,
} from '../proof.ts';
import {
  type Field,
  faultOf,
  HASH,
  hex,
  isRecord,
  listOf,
  objectOf,
  optional,
  parseJson,
  text,
  whole,
} from '../shape.ts';

/** Above the heading of the largest sale. */
const MAX_LINE_LENGTH = 4 * 1_024 * 1_024;
/** A stream may hand over a whole file at once. It is worked on in pieces, so that a page can draw in between. */
const PIECE_BYTES = 64 * 1_024;

/** Something that was given is not what it should be, so there is no verdict. */
export class UnreadableError extends Error {
  override name = 'UnreadableError';
  readonly input: 'proof' | 'receipt' | 'head';
  /** Completes a sentence that starts with the input's name. */
  readonly fault: string;

  constructor(input: UnreadableError['input'], fault: string) {
    super(`The ${input} ${fault}.`);
    this.input = input;
    this.fault = fault;
  }
}

const NAME = text(new RegExp(`^[^\\p{Cc}\\p{Cs}]{1,${LIMITS.idBytes}}$`, 'u'), 'text without control characters');
const TIME: Field = {
  test: (value) => typeof value === 'string' && new Date(value).toJSON() === value,
  expected: 'a time such as 2027-02-06T13:00:00.000Z',
};
const TRUE: Field = { test: (value) => value === true, expected: 'true' };
const COUNT = whole(0, Number.MAX_SAFE_INTEGER);
const UNITS = whole(0, LIMITS.stock);
const TICKET = hex(32);

const SALE = { saleId: text(new RegExp(SALE_ID_PATTERN), "a sale's id"), seedHash: HASH };
const SIGNED = { drawAt: TIME, chainHash: HASH, round: COUNT, key: HASH, signature: hex(128) };
const CHOICE = { ticket: TICKET, quantity: whole(1, LIMITS.quantity), skus: listOf(NAME, 1, LIMITS.skusPerPlace) };

const LIST = { ...SALE, listHash: HASH, places: whole(0, LIMITS.placesPerLine) };
const POOLED_ITEM = objectOf({ sku: NAME, units: UNITS, pools: optional(listOf(NAME, 0, LIMITS.poolsPerItem)) });
const SECOND_LIST = {
  ...LIST,
  removed: COUNT,
  stock: listOf(POOLED_ITEM, 0, LIMITS.itemsPerSale),
  pools: optional(listOf(objectOf({ id: NAME, units: UNITS }), 0, LIMITS.poolsPerSale)),
};
const HEAD = { ...SECOND_LIST, ...SIGNED, signedAt: TIME };
const SEED = { algorithm: NAME, seed: HASH };
const HEADINGS = {
  first: { ...SEED, ...LIST, stock: listOf(objectOf({ sku: NAME, units: UNITS }), 0, LIMITS.itemsPerSale) },
  second: { ...SEED, ...SECOND_LIST },
  beacon: { ...SEED, ...HEAD, roundSignature: hex(96) },
};

const ENTRANT = {
  ...CHOICE,
  rank: { test: Number.isInteger, expected: 'a whole number' },
  won: { test: (value: unknown) => value === null || NAME.test(value), expected: 'a SKU or null' },
};
const REMOVED = { ticket: TICKET, removed: TRUE };
const RECEIPT = { ...CHOICE, ...SALE, removed: optional(TRUE), placeId: optional(TICKET) };
const SIGNED_RECEIPT = { ...RECEIPT, ...SIGNED, headHash: optional(HASH) };

/** The lines of UTF-8 text, some at a time and without its BOM. */
export async function* linesOf(stream: ReadableStream<Uint8Array>): AsyncGenerator<string[]> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  const decode = (bytes?: Uint8Array): string => {
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      throw new UnreadableError('proof', 'is not UTF-8 text. Save it again with the encoding UTF-8');
    }
  };
  // Safari cannot iterate over a stream.
  const reader = stream.getReader();
  let rest = '';
  try {
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      for (let from = 0; from < read.value.length; from += PIECE_BYTES) {
        const lines = decode(read.value.subarray(from, from + PIECE_BYTES)).split('\n');
        lines[0] = rest + lines[0];
        if (lines[0].length > MAX_LINE_LENGTH) {
          throw new UnreadableError('proof', `cannot be read: a line has over ${MAX_LINE_LENGTH} characters`);
        }
        rest = lines.pop() ?? '';
        yield lines;
      }
    }
    yield [rest + decode()];
  } finally {
    await reader.cancel().catch(() => {});
  }
}

export function readHeading(line: string): Heading {
  const value = parseJson(line);
  const { algorithm, round } = isRecord(value) ? value : {};
  if (typeof algorithm === 'string' && algorithm !== FIRST_ALGORITHM && algorithm !== SECOND_ALGORITHM) {
    const [named, known] = [JSON.stringify(algorithm.slice(0, 80)), `${FIRST_ALGORITHM} and ${SECOND_ALGORITHM}`];
    throw new UnreadableError('proof', `was drawn by ${named}, and this version knows only ${known}`);
  }
  const kind = algorithm === FIRST_ALGORITHM ? 'first' : round === undefined ? 'second' : 'beacon';
  const fault = faultOf(value, HEADINGS[kind], true);
  if (fault === undefined) return value as Heading;
  const advice = '`spillway draw proof ID` downloads one';
  throw new UnreadableError('proof', `does not start with the heading of a proof: ${fault}. ${advice}`);
}

/** Gives the place, or what is wrong with the line. */
export function readPlace(line: string): Entrant | Removed | string {
  const value = parseJson(line);
  return (
    faultOf(value, isRecord(value) && 'removed' in value ? REMOVED : ENTRANT, true) ?? (value as Entrant | Removed)
  );
}

/** `placeId` is known if the whole place was kept. */
export type HeldReceipt = (PlainReceipt | SignedReceipt) & { placeId?: string | undefined };

/** Takes a receipt alone, or the whole place as the API gave it. */
export function readReceipt(given: unknown): HeldReceipt {
  const refusal = (cause: string): Error => new UnreadableError('receipt', `is not a receipt: ${cause}`);
  if (isRecord(given) && 'joinedAt' in given && given.receipt === undefined) throw refusal('this place was in no draw');
  const value = isRecord(given) && isRecord(given.receipt) ? { ...given.receipt, placeId: given.id } : given;
  const fault = faultOf(value, isRecord(value) && 'signature' in value ? SIGNED_RECEIPT : RECEIPT);
  if (fault !== undefined) throw refusal(fault);
  return value as HeldReceipt;
}

/** Takes a head alone, or the sale's page or the event that carried it. */
export function readHead(given: unknown): DrawHead {
  const refusal = (cause: string): Error => new UnreadableError('head', `is not a draw's head: ${cause}`);
  let value = given;
  for (const name of ['data', 'draw', 'head']) if (isRecord(value) && isRecord(value[name])) value = value[name];
  if (isRecord(value) && 'stage' in value) throw refusal('this sale had no head when it was saved');
  if (isRecord(value) && 'seed' in value) throw refusal("it is a proof's heading, which was made after the round");
  const fault = faultOf(value, HEAD);
  if (fault !== undefined) throw refusal(fault);
  return value as DrawHead;
}
