// Checks a draw by holding it again. Nothing that the proof claims is used before it has been recomputed.
import type { Heading } from './proof.ts';
import { drawLots, type Entrant, hashOfSeed, ticketOf } from './shuffle.ts';

export interface Finding {
  code: string;
  detail: string;
}

export interface Proof {
  heading: Heading;
  entrants: Entrant[];
  /** Why the list could not be read to its end. */
  damage?: string;
}

export interface HeldReceipt {
  saleId: string;
  seedHash: string;
  ticket: string;
  skus: readonly string[];
  quantity: number;
  /** Known if the whole place was kept. */
  placeId?: string | undefined;
}

/** What was known before the draw. Without it, a proof can only be compared with itself. */
export interface Published {
  seedHash?: string | undefined;
  receipt?: HeldReceipt | undefined;
}

export interface Verification {
  ok: boolean;
  saleId: string;
  seedHash: string;
  listHash: string;
  places: number;
  stock: Heading['stock'];
  pools?: Heading['pools'];
  /** Recomputed, as is the receipt's result. Null if the list could not be read. */
  winners: number | null;
  comparedWith: ('seed-hash' | 'receipt')[];
  receipt: Pick<Entrant, 'ticket' | 'quantity' | 'rank' | 'won'> | null;
  findings: Finding[];
}

/** Overwrites the entrants' ranks and winnings with the right ones: a copy of a million would double the memory. */
export async function verifyDraw({ heading, entrants, damage }: Proof, published: Published): Promise<Verification> {
  const { saleId, seedHash, listHash, stock } = heading;
  const { receipt } = published;
  const findings = checkSeed(heading, published);
  const whole = damage === undefined;
  const own = whole && receipt ? entrants.find((entrant) => entrant.ticket === receipt.ticket) : undefined;
  if (whole) {
    findings.push(...checkList(heading, entrants), ...(await checkResult(heading, entrants)));
    if (receipt) findings.push(...checkReceipt(heading, receipt, own));
  } else findings.push({ code: 'damaged', detail: damage });

  const comparedWith: Verification['comparedWith'] = [];
  if (published.seedHash !== undefined) comparedWith.push('seed-hash');
  if (receipt) comparedWith.push('receipt');
  return {
    ok: findings.length === 0,
    saleId,
    seedHash,
    listHash,
    places: entrants.length,
    stock,
    pools: heading.pools,
    winners: whole ? entrants.reduce((sum, { won }) => sum + Number(won !== null), 0) : null,
    comparedWith,
    receipt: own ? { ticket: own.ticket, quantity: own.quantity, rank: own.rank, won: own.won } : null,
    findings,
  };
}

function checkSeed(heading: Heading, { seedHash, receipt }: Published): Finding[] {
  const actual = hashOfSeed(heading.seed);
  const claims = [
    ['seed_mismatch', "the proof's own", heading.seedHash],
    ['seed_not_published', 'the published', seedHash],
    ['seed_not_on_receipt', "the receipt's", receipt?.seedHash],
  ] as const;
  return claims
    .filter(([, , claimed]) => claimed !== undefined && claimed !== actual)
    .map(([code, whose, claimed]) => ({ code, detail: `The seed hashes to ${actual}, not to ${whose} ${claimed}.` }));
}

function checkList({ places }: Heading, entrants: readonly Entrant[]): Finding[] {
  const findings = findFirst('list_unsorted', entrants, ({ ticket }, index) =>
    ticket < (entrants[index - 1]?.ticket ?? '') ? `Ticket ${ticket} is out of order.` : undefined,
  );
  if (entrants.length === places) return findings;
  const detail = `The heading counts ${places} places, and the list has ${entrants.length}.`;
  return [{ code: 'count_mismatch', detail }, ...findings];
}

async function checkResult(heading: Heading, entrants: readonly Entrant[]): Promise<Finding[]> {
  const ranks = entrants.map((entrant) => entrant.rank);
  const winnings = entrants.map((entrant) => entrant.won);
  const { list, listHash } = await drawLots(heading.seed, heading, entrants);
  const findings = findFirst('duplicate_ticket', list, ({ ticket }, index) =>
    ticket === list[index - 1]?.ticket ? `Ticket ${ticket} is listed again.` : undefined,
  );
  if (listHash !== heading.listHash) {
    findings.push({ code: 'list_mismatch', detail: `The list hashes to ${listHash}, not to ${heading.listHash}.` });
  }
  const prize = (sku: string | null | undefined): string => (sku ? JSON.stringify(sku) : 'nothing');
  return [
    ...findings,
    ...findFirst('wrong_rank', entrants, ({ ticket, rank }, index) =>
      rank === ranks[index] ? undefined : `Ticket ${ticket} draws rank ${rank}, but is listed at ${ranks[index]}.`,
    ),
    ...findFirst('wrong_winner', entrants, ({ ticket, won }, index) =>
      won === winnings[index]
        ? undefined
        : `Ticket ${ticket} wins ${prize(won)}, but is listed with ${prize(winnings[index])}.`,
    ),
  ];
}

function checkReceipt({ saleId }: Heading, receipt: HeldReceipt, listed: Entrant | undefined): Finding[] {
  const { ticket, placeId } = receipt;
  if (receipt.saleId !== saleId) {
    return [{ code: 'receipt_other_sale', detail: `The receipt is for ${receipt.saleId}, the proof for ${saleId}.` }];
  }
  if (placeId !== undefined && ticketOf(placeId) !== ticket) {
    return [{ code: 'receipt_mismatch', detail: `Ticket ${ticket} is not that of place ${placeId}.` }];
  }
  if (listed === undefined) {
    const detail = `Ticket ${ticket} is not in the list. Unless its holder left before the draw, it was dropped.`;
    return [{ code: 'receipt_missing', detail }];
  }
  const [asked, entered] = [receipt, listed].map(({ quantity, skus }) => `${quantity} of ${JSON.stringify(skus)}`);
  if (asked === entered) return [];
  return [{ code: 'receipt_mismatch', detail: `Ticket ${ticket} asked for ${asked}, but is listed for ${entered}.` }];
}

/** One finding for all the places with the same fault, as one changed place moves nearly every rank. */
function findFirst(
  code: string,
  entrants: readonly Entrant[],
  faultOf: (entrant: Entrant, index: number) => string | undefined,
): Finding[] {
  let first: string | undefined;
  let count = 0;
  for (const [index, entrant] of entrants.entries()) {
    const fault = faultOf(entrant, index);
    first ??= fault;
    if (fault !== undefined) count++;
  }
  return first === undefined ? [] : [{ code, detail: count === 1 ? first : `${first} And ${count - 1} more.` }];
}
