import { type Verification, verifyDraw } from '../../features/draw/verify.ts';
import { CommandError } from '../command-error.ts';
import { counted, type Output, report } from '../terminal.ts';
import { readProof, readReceipt } from './files.ts';
import { STDIN } from './text.ts';

const MAX_ITEMS_SHOWN = 20;

export interface VerifyOptions extends Output {
  receipt?: string;
  seedHash?: string;
}

/** Prints the verdict, and gives whether the draw verifies. */
export async function verify(path: string, options: VerifyOptions): Promise<boolean> {
  const seedHash = options.seedHash?.trim().toLowerCase();
  if (seedHash !== undefined && !/^[0-9a-f]{64}$/.test(seedHash)) {
    throw new CommandError("--seed-hash must be 64 hex digits: `draw.seedHash` on the sale's page before the draw.");
  }
  if (path === STDIN && options.receipt === STDIN) {
    throw new CommandError('The proof and the receipt cannot both come from standard input.');
  }
  const receipt = options.receipt === undefined ? undefined : await readReceipt(options.receipt);
  const verdict = await verifyDraw(await readProof(path), { seedHash, receipt });
  report(options, verdict, verdict.ok ? describeSound(verdict) : describeFindings(verdict));
  return verdict.ok;
}

function describeFindings({ saleId, findings }: Verification): string[] {
  return [`The draw of ${saleId} does NOT verify.`, ...findings.map(({ code, detail }) => `  ${code}: ${detail}`)];
}

function describeSound({
  saleId,
  places,
  winners,
  stock,
  seedHash,
  listHash,
  comparedWith,
  receipt,
}: Verification): string[] {
  const items = stock.map(({ sku, units }) => `${units} of ${JSON.stringify(sku)}`);
  const more = items.splice(MAX_ITEMS_SHOWN).length;
  const outcome = comparedWith.length > 0 ? 'verifies' : 'agrees with itself';
  const lines = [
    `The draw of ${saleId} ${outcome}: ${counted(places, 'place')}, ${counted(winners ?? 0, 'winner')}.`,
    `  Seed hash: ${seedHash}`,
    `  List hash: ${listHash}`,
    `  Stock, as the proof states it: ${items.join(', ')}${more > 0 ? `, and ${more} more` : ''}`,
  ];
  if (comparedWith.length === 0) {
    return [
      ...lines,
      'Nothing published beforehand was given to compare with, so a proof made up afterwards would pass too.',
      'Give --seed-hash or --receipt, as saved before the draw.',
    ];
  }
  if (comparedWith.includes('seed-hash')) lines.push('The seed matches the published hash.');
  if (receipt === null) return [...lines, 'No receipt was given, so a place left out of the list would not show.'];
  const prize = receipt.won === null ? 'did not win' : `won ${receipt.quantity} of ${JSON.stringify(receipt.won)}`;
  return [
    ...lines,
    `The receipt matches the seed and the list. It drew rank ${receipt.rank} of ${places}, and ${prize}.`,
  ];
}
