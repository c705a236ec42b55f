// Proofs and receipts come from strangers, so every value is checked for form before the draw is recomputed.
import Type, { type Static, type TSchema } from 'typebox';
import { isRecord } from '../../api/changes.ts';
import { Exact, OpaqueId, OrNull, Quantity, RequestId, SaleId, Whole } from '../../api/common.ts';
import { createAjv, violationOf } from '../../api/validation.ts';
import { ALGORITHM, type Entrant, POOLED_ALGORITHM } from '../../features/draw/shuffle.ts';
import type { HeldReceipt, Proof } from '../../features/draw/verify.ts';
import { JoinInput } from '../../features/line/schemas.ts';
import { LIMITS } from '../../sale/limits.ts';
import { CommandError } from '../command-error.ts';
import { linesOf, nameOf, parseJson } from './text.ts';

const MAX_RECEIPT_LENGTH = 1_024 * 1_024;

const Hash = Type.String({ pattern: '^[0-9a-f]{64}$', description: '64 lower-case hex digits' });
const choice = { ticket: RequestId, quantity: Quantity, skus: JoinInput.properties.skus };

const ajv = createAjv({ validateSchema: false });

/** Gives the value, or what is wrong with it. */
function checker<S extends TSchema>(schema: S): (value: unknown) => Static<S> | string {
  const validate = ajv.compile(schema);
  return (value) => {
    if (!isRecord(value)) return 'it is not a JSON object';
    const [error] = validate(value) ? [] : (validate.errors ?? []);
    if (error === undefined) return value as Static<S>;
    const { field, fault } = violationOf(error);
    return `${field} ${fault}`;
  };
}

const facts = {
  algorithm: Type.String(),
  saleId: SaleId,
  seed: Hash,
  seedHash: Hash,
  listHash: Hash,
  places: Whole(0, LIMITS.placesPerLine),
};
const units = Whole(0, LIMITS.stock);
const checkHeading = checker(
  Exact({ ...facts, stock: Type.Array(Exact({ sku: OpaqueId, units }), { maxItems: LIMITS.itemsPerSale }) }),
);
const PoolIds = Type.Array(OpaqueId, { maxItems: LIMITS.poolsPerItem, uniqueItems: true });
const checkPooledHeading = checker(
  Exact({
    ...facts,
    stock: Type.Array(Exact({ sku: OpaqueId, units, pools: Type.Optional(PoolIds) }), {
      maxItems: LIMITS.itemsPerSale,
    }),
    pools: Type.Array(Exact({ id: OpaqueId, units }), { maxItems: LIMITS.poolsPerSale }),
  }),
);
const checkEntrant = checker(Exact({ ...choice, rank: Type.Integer(), won: OrNull(OpaqueId) }));
const checkReceipt = checker(
  Type.Object({ ...choice, saleId: SaleId, seedHash: Hash, placeId: Type.Optional(RequestId) }),
);

export async function readProof(path: string): Promise<Proof> {
  let proof: Proof | undefined;
  let offered = new Set<string>();
  // Most entrants choose alike, and share one list.
  const choices = new Map<string, string[]>();
  const entrantOf = (line: string): Entrant | string => {
    const entrant = checkEntrant(parseJson(line));
    if (typeof entrant === 'string') return entrant;
    const key = entrant.skus.join('\t');
    const known = choices.get(key);
    if (known) entrant.skus = known;
    else if (entrant.skus.every((sku) => offered.has(sku))) choices.set(key, entrant.skus);
    else return 'it names a SKU that the heading lacks';
    return entrant;
  };

  let number = 0;
  for await (const lines of linesOf(path)) {
    for (const line of lines) {
      number++;
      if (line.trim() === '') continue;
      if (proof === undefined) {
        proof = { heading: headingOf(line, nameOf(path)), entrants: [] };
        offered = new Set(proof.heading.stock.map(({ sku }) => sku));
        if (offered.size < proof.heading.stock.length) return { ...proof, damage: 'The heading repeats a SKU.' };
        if (!poolsAgree(proof.heading)) return { ...proof, damage: 'The heading repeats a pool, or lacks one.' };
        continue;
      }
      const full = proof.entrants.length >= LIMITS.placesPerLine;
      const entrant = full ? `a draw has at most ${LIMITS.placesPerLine}` : entrantOf(line);
      if (typeof entrant === 'string') return { ...proof, damage: `Line ${number} is no place: ${entrant}.` };
      proof.entrants.push(entrant);
    }
  }
  if (proof === undefined) throw new CommandError(`${nameOf(path)} is empty.`);
  return proof;
}

function poolsAgree({ stock, pools = [] }: Proof['heading']): boolean {
  const ids = new Set(pools.map(({ id }) => id));
  return ids.size === pools.length && stock.every((item) => (item.pools ?? []).every((id) => ids.has(id)));
}

function headingOf(line: string, name: string): Proof['heading'] {
  const value = parseJson(line);
  const pooled = isRecord(value) && value.algorithm === POOLED_ALGORITHM;
  if (!pooled && isRecord(value) && typeof value.algorithm === 'string' && value.algorithm !== ALGORITHM) {
    const algorithm = JSON.stringify(value.algorithm.slice(0, 80));
    throw new CommandError(
      `${name} was drawn by ${algorithm}, and this version knows only ${ALGORITHM} and ${POOLED_ALGORITHM}.`,
    );
  }
  const heading = pooled ? checkPooledHeading(value) : checkHeading(value);
  if (typeof heading !== 'string') return heading;
  throw new CommandError(
    `${name} does not start with the heading of a proof: ${heading}. \`spillway draw proof ID\` downloads one.`,
  );
}

/** Takes a receipt alone, or the whole place as the API gave it. */
export async function readReceipt(path: string): Promise<HeldReceipt> {
  const refusal = (cause: string): Error => new CommandError(`${nameOf(path)} is not a receipt: ${cause}.`);
  let text = '';
  for await (const lines of linesOf(path)) {
    text += lines.map((line) => `${line}\n`).join('');
    if (text.length > MAX_RECEIPT_LENGTH) throw refusal(`it has over ${MAX_RECEIPT_LENGTH} characters`);
  }
  let value = parseJson(text);
  if (isRecord(value) && 'joinedAt' in value && !('receipt' in value)) throw refusal('this place was in no draw');
  if (isRecord(value) && isRecord(value.receipt)) value = { ...value.receipt, placeId: value.id };
  const receipt = checkReceipt(value);
  if (typeof receipt === 'string') throw refusal(receipt);
  return receipt;
}
