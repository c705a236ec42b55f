// Compares a proof's heading with what the shop said earlier, and with the beacon.
import { ed25519 } from '@noble/curves/ed25519.js';
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, hexToBytes, utf8ToBytes } from '@noble/hashes/utils.js';
import { type Chain, type DrawHead, type DrawTerms, roundFor } from '../../../sale/line/beacon.ts';
import { isSignatureOf } from '../chain.ts';
import {
  type BeaconHeading,
  type Choice,
  type Heading,
  headText,
  type Removed,
  receiptText,
  ticketText,
} from '../proof.ts';
import type { HeldReceipt } from './read.ts';

export interface Finding {
  code: string;
  detail: string;
}

export const hashOf = (text: string): string => bytesToHex(sha256(utf8ToBytes(text)));

function isSigned(text: string, { key, signature }: { key: string; signature: string }): boolean {
  // The stricter rules refuse a key for which anyone can sign, which would let the shop deny its signatures.
  return ed25519.verify(hexToBytes(signature), utf8ToBytes(text), hexToBytes(key), { zip215: false });
}

export function checkSeed(heading: Heading, published: string | undefined, onReceipt: string | undefined): Finding[] {
  const actual = hashOf(heading.seed);
  const claims = [
    ['seed_mismatch', "the proof's own", heading.seedHash],
    ['seed_not_published', 'the published', published],
    ['seed_not_on_receipt', "the receipt's", onReceipt],
  ] as const;
  return claims
    .filter(([, , claimed]) => claimed !== undefined && claimed !== actual)
    .map(([code, whose, claimed]) => ({ code, detail: `The seed hashes to ${actual}, not to ${whose} ${claimed}.` }));
}

/** `chain` is the one that the heading names, if the reader trusts it. */
export async function checkBeacon(heading: BeaconHeading, chain: Chain | undefined): Promise<Finding[]> {
  const { chainHash, round, drawAt, roundSignature } = heading;
  const findings: Finding[] = [];
  const add = (code: string, detail: string): number => findings.push({ code, detail });
  if (!isSigned(headText(heading), heading)) add('head_not_signed', "The proof's heading is not what its key signed.");
  if (chain === undefined) {
    add('chain_unknown', `Chain ${chainHash} is not drand's quicknet. Whoever runs a chain knows its rounds early.`);
    return findings;
  }
  const right = roundFor(chain, Date.parse(drawAt));
  if (round !== right) add('wrong_round', `A draw at ${drawAt} must use round ${right}, and this one used ${round}.`);
  if (!(await isSignatureOf(chain, round, roundSignature))) {
    add('round_forged', `The proof's randomness is not that of round ${round}.`);
  }
  return findings;
}

function compareTerms(heading: Heading, said: DrawTerms, where: string): Finding[] {
  const name = (terms: DrawTerms): string => `round ${terms.round} of chain ${terms.chainHash}, for ${terms.drawAt}`;
  const used = 'round' in heading ? name(heading) : 'no beacon';
  const findings: Finding[] = [];
  if (used !== name(said)) {
    findings.push({ code: 'round_swapped', detail: `The ${where} names ${name(said)}. The proof uses ${used}.` });
  }
  if ('key' in heading && heading.key !== said.key) {
    const detail = `The ${where} is signed with the key ${said.key}, and the proof with ${heading.key}.`;
    findings.push({ code: 'key_mismatch', detail });
  }
  return findings;
}

export function checkHead(heading: Heading, saved: DrawHead): Finding[] {
  if (!isSigned(headText(saved), saved)) {
    return [{ code: 'head_not_signed', detail: 'The saved head is not what its key signed.' }];
  }
  if (saved.saleId !== heading.saleId) {
    return [{ code: 'head_other_sale', detail: `The head is for ${saved.saleId}, the proof for ${heading.saleId}.` }];
  }
  const findings = compareTerms(heading, saved, 'saved head');
  if (!('round' in heading)) return findings;
  const list = (head: DrawHead): string => `${head.places} places and ${head.removed} removed, as ${head.listHash}`;
  if (list(saved) !== list(heading)) {
    findings.push({
      code: 'list_changed',
      detail: `The saved head has ${list(saved)}. The proof has ${list(heading)}.`,
    });
  }
  if (headText({ ...saved, stock: heading.stock, pools: heading.pools }) !== headText(saved)) {
    findings.push({ code: 'stock_changed', detail: 'The stock in the proof is not the stock in the saved head.' });
  }
  if (findings.length > 0 || headText(saved) === headText(heading)) return findings;
  return [{ code: 'head_changed', detail: "The proof's heading is not the saved head." }];
}

/** Why this receipt cannot be held against the proof. One that anyone could have written must not accuse the shop. */
export function checkReceiptApplies(heading: Heading, receipt: HeldReceipt): Finding | undefined {
  const { saleId, ticket, placeId } = receipt;
  if (saleId !== heading.saleId) {
    return { code: 'receipt_other_sale', detail: `The receipt is for ${saleId}, the proof for ${heading.saleId}.` };
  }
  if ('signature' in receipt ? !isSigned(receiptText(receipt), receipt) : 'key' in heading) {
    return { code: 'receipt_not_signed', detail: 'The receipt has no valid signature. It may have been altered.' };
  }
  if (placeId === undefined || hashOf(ticketText(placeId)).startsWith(ticket)) return undefined;
  return { code: 'receipt_mismatch', detail: `Ticket ${ticket} is not that of place ${placeId}.` };
}

export function checkReceipt(heading: Heading, receipt: HeldReceipt, listed: Choice | Removed | undefined): Finding[] {
  const { ticket } = receipt;
  const findings = 'signature' in receipt ? compareTerms(heading, receipt, 'receipt') : [];
  const add = (code: string, detail: string): number => findings.push({ code, detail });
  const headHash = 'signature' in receipt ? receipt.headHash : undefined;
  if (headHash !== undefined && 'round' in heading && headHash !== hashOf(headText(heading))) {
    add('head_changed', 'The receipt was given under another head. The list, the stock or the round changed since.');
  }
  // After the head the list is final, so nobody can leave or be removed.
  const final = headHash !== undefined;
  const wish = ({ quantity, skus }: Choice): string => `${quantity} of ${JSON.stringify(skus)}`;
  if (listed === undefined) {
    const cause = final || receipt.removed ? 'It' : 'Unless its holder left before the draw, it';
    add('receipt_missing', `Ticket ${ticket} is not in the list. ${cause} was dropped.`);
  } else if ('removed' in listed) {
    if (final && !receipt.removed) add('receipt_mismatch', `Ticket ${ticket} was removed after the list was final.`);
  } else if (receipt.removed) add('receipt_mismatch', `Ticket ${ticket} was removed, but took part in the draw.`);
  else if (wish(receipt) !== wish(listed)) {
    add('receipt_mismatch', `Ticket ${ticket} asked for ${wish(receipt)}, but is listed for ${wish(listed)}.`);
  }
  return findings;
}
