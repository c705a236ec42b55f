// Puts a verdict into a buyer's words. It claims only what this device's own evidence supports.
import type { PublicSale, Receipt } from '../../src/client/index.ts';
import { QUICKNET } from '../../src/features/draw/chain.ts';
import type { Verification } from '../../src/features/draw/verify/index.ts';
import type { KeptHead } from '../shared/evidence.ts';
import type { Tone } from '../shared/sentences.ts';
import { type CheckWords, en, zh } from './words.ts';

export interface Evidence {
  sale: PublicSale;
  receipt?: Receipt | undefined;
  receiptIsEarly?: boolean | undefined;
  keptHead?: KeptHead | undefined;
}

export type Checked = Evidence & { verdict: Verification };

interface List {
  title: string;
  sentences: string[];
}

export interface Report {
  tone: Tone;
  title: string;
  lead: string[];
  lists: List[];
  /** In English, as `spillway draw verify` would print them. */
  details: List;
}

interface Reader {
  tag: string;
  locale: string;
  titleOf(sku: string): string;
}

/** The first pattern that matches a finding's code names its sentence. */
const FAULTS: [RegExp, keyof CheckWords['fault']][] = [
  [/^seed_/, 'seed'],
  [/^wrong_(rank|winner)$/, 'result'],
  [/^receipt_missing$/, 'missing'],
  [/^receipt_mismatch$/, 'entry'],
  [/_not_signed$|^key_mismatch$/, 'signature'],
  [/_other_sale$/, 'otherSale'],
  [/_changed$/, 'changed'],
  [/round|^chain_/, 'beacon'],
];

export function report(checked: Checked, reader: Reader): Report {
  const say = reader.tag === 'en' ? en : zh;
  const { verdict, sale } = checked;
  const findings = [...verdict.findings];
  if (verdict.saleId !== sale.id) findings.push({ code: 'proof_other_sale', detail: `It is for ${verdict.saleId}.` });
  const facts = [
    ...findings.map(({ code, detail }) => `${code}: ${detail}`),
    `algorithm: ${verdict.algorithm}`,
    `seedHash: ${verdict.seedHash}`,
    `listHash: ${verdict.listHash}`,
    ...Object.entries(verdict.beacon ?? {}).map(([name, value]) => `${name}: ${value}`),
    ...(checked.receipt ? [`ticket: ${checked.receipt.ticket}`] : []),
  ];
  const details = { title: say.details, sentences: facts };
  if (findings.length > 0) {
    const faults = findings.map(({ code }) => say.fault[FAULTS.find(([codes]) => codes.test(code))?.[1] ?? 'list']);
    const lists = [{ title: say.wrong, sentences: [...new Set(faults)] }];
    return { tone: 'urgent', title: say.fails, lead: [say.whatToDo], lists, details };
  }
  const ownChain = verdict.beacon !== null && verdict.beacon.chainHash !== QUICKNET.hash;
  return {
    tone: ownChain ? 'plain' : 'good',
    title: ownChain ? say.holdsOnOwnChain : say.holds,
    lead: leadOf(verdict, say, reader),
    lists: scopeOf(checked, ownChain, say),
    details,
  };
}

function leadOf({ places, winners, removed, receipt }: Verification, say: CheckWords, reader: Reader): string[] {
  const count = (figure: number | null): string => (figure ?? 0).toLocaleString(reader.locale);
  const totals = say.totals(count(places), count(winners), removed > 0 ? count(removed) : undefined);
  if (!receipt) return [totals];
  if (receipt.removed) return [say.youWereRemoved, totals];
  const rank = say.rank(count(receipt.rank), count(places));
  return [receipt.won === null ? say.lost(rank) : say.won(rank, reader.titleOf(receipt.won)), totals];
}

function scopeOf({ verdict, receiptIsEarly, keptHead }: Checked, ownChain: boolean, say: CheckWords): List[] {
  const { beacon, receipt, removed } = verdict;
  const { shows, cannot } = say;
  const [shown, open] = [[shows.sums], [] as string[]];
  if (receipt && receiptIsEarly) shown.push(shows.seed, ...(receipt.removed ? [] : [shows.entry]));
  else open.push(cannot.noReceipt);

  if (!beacon) open.push(cannot.noBeacon);
  else if (ownChain) open.push(cannot.ownChain);
  else if (beacon.late) open.push(cannot.lateHead);
  else if (keptHead && keptHead.seenAt < Date.parse(beacon.dueAt)) shown.push(shows.unsteered);
  else open.push(cannot.noHead);

  open.push(cannot.people, ...(removed > 0 ? [cannot.removals] : []), cannot.afterwards, cannot.thisPage);
  return [
    { title: say.showsTitle, sentences: shown },
    { title: say.cannotTitle, sentences: open },
  ];
}
