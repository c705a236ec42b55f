import { ReadableStream } from 'node:stream/web';
import {
  type Chain,
  chainFrom,
  UnreadableError,
  type Verification,
  verifyDraw,
} from '../../features/draw/verify/index.ts';
import { CommandError } from '../command-error.ts';
import { counted, type Output, report } from '../terminal.ts';
import { bytesOf, nameOf, readJson, STDIN } from './files.ts';

const MAX_ITEMS_SHOWN = 20;

export interface VerifyOptions extends Output {
  receipt?: string;
  head?: string;
  chain?: string;
  seedHash?: string;
}

/** Prints the verdict, and gives whether the draw verifies. */
export async function verify(path: string, options: VerifyOptions): Promise<boolean> {
  const seedHash = options.seedHash?.trim().toLowerCase();
  if (seedHash !== undefined && !/^[0-9a-f]{64}$/.test(seedHash)) {
    throw new CommandError("--seed-hash must be 64 hex digits: `draw.seedHash` on the sale's page before the draw.");
  }
  const paths = { proof: path, receipt: options.receipt, head: options.head, chain: options.chain };
  if (Object.values(paths).filter((each) => each === STDIN).length > 1) {
    throw new CommandError('Only one file can come from standard input.');
  }
  const receipt = paths.receipt === undefined ? undefined : await readJson(paths.receipt);
  const head = paths.head === undefined ? undefined : await readJson(paths.head);
  const chain = paths.chain === undefined ? undefined : await readChain(paths.chain);
  const proof = ReadableStream.from<Uint8Array>(bytesOf(path));
  const verdict = await verifyDraw(proof, { seedHash, receipt, head, chain }).catch((error: unknown) => {
    if (!(error instanceof UnreadableError)) throw error;
    throw new CommandError(`${nameOf(paths[error.input] ?? path)} ${error.fault}.`);
  });
  report(options, verdict, verdict.ok ? describeSound(verdict) : describeFindings(verdict));
  return verdict.ok;
}

async function readChain(path: string): Promise<Chain> {
  const chain = chainFrom(await readJson(path));
  if (typeof chain !== 'string') return chain;
  throw new CommandError(`${nameOf(path)} is not what a drand node answers at /{chain}/info: ${chain}.`);
}

function describeFindings({ saleId, findings }: Verification): string[] {
  const lines = findings.map(({ code, detail }) => `  ${code}: ${detail}`);
  if (findings.some(({ code }) => code === 'chain_unknown'))
    lines.push('If you trust that chain, give it with --chain.');
  return [`The draw of ${saleId} does NOT verify.`, ...lines];
}

function describeSound(verdict: Verification): string[] {
  const { saleId, places, removed, winners, stock, pools, seedHash, listHash, beacon, comparedWith } = verdict;
  const outcome = comparedWith.length > 0 ? 'verifies' : 'agrees with itself';
  const lines = [
    `The draw of ${saleId} ${outcome}: ${counted(places, 'place')}, ${counted(winners ?? 0, 'winner')}.`,
    `  Seed hash: ${seedHash}`,
    `  List hash: ${listHash}`,
    `  Stock, as the proof states it: ${describeUnits(stock.map(({ sku, units }) => ({ id: sku, units })))}`,
  ];
  if (pools) lines.push(`  Pools: ${describeUnits(pools)}`);
  if (removed > 0) lines.push(`  Removed by the shop before the draw: ${counted(removed, 'place')}`);
  if (beacon) {
    lines.push(`  Beacon: round ${beacon.round} of chain ${beacon.chainHash}, due at ${beacon.dueAt}`);
    lines.push(`  The shop's key: ${beacon.key}`);
  }
  if (comparedWith.length === 0) {
    return [
      ...lines,
      'Nothing published beforehand was given to compare with, so a proof made up afterwards would pass too.',
      `Give ${beacon ? '--head' : '--seed-hash'} or --receipt, as saved before the draw.`,
    ];
  }
  if (comparedWith.includes('seed-hash')) lines.push('The seed matches the published hash.');
  return [...lines, ...describeHead(verdict), describeReceipt(verdict)];
}

function describeUnits(counters: readonly { id: string; units: number }[]): string {
  const shown = counters.map(({ id, units }) => `${units} of ${JSON.stringify(id)}`);
  const more = shown.splice(MAX_ITEMS_SHOWN).length;
  return `${shown.join(', ')}${more > 0 ? `, and ${more} more` : ''}`;
}

function describeHead({ beacon, comparedWith }: Verification): string[] {
  if (beacon === null) return [];
  if (beacon.late) {
    return [`The head was signed late, at ${beacon.signedAt}. The shop could know the round before it fixed the list.`];
  }
  if (comparedWith.includes('head')) {
    return [`The proof matches the head. If you saved that before ${beacon.dueAt}, the shop could not steer the draw.`];
  }
  return ['No head was given, so a list that was changed after the round would not show. Give --head.'];
}

function describeReceipt({ receipt, places }: Verification): string {
  if (receipt === null) return 'No receipt was given, so a place left out of the list would not show.';
  if (receipt.removed)
    return "The shop REMOVED the receipt's place before the draw, and the proof lists it as removed.";
  const prize = receipt.won === null ? 'did not win' : `won ${receipt.quantity} of ${JSON.stringify(receipt.won)}`;
  return `The receipt matches the seed and the list. It drew rank ${receipt.rank} of ${places}, and ${prize}.`;
}
