// The script that the storefront and the buy button load when a buyer asks to check a draw.
import { type VerifyOptions, verifyDraw } from '../../src/features/draw/verify/index.ts';
import { type Checked, type Evidence, report } from './report.ts';

async function check(
  proof: ReadableStream<Uint8Array>,
  evidence: Evidence,
  options: Pick<VerifyOptions, 'signal' | 'onProgress'>,
): Promise<Checked> {
  const { sale, receipt, keptHead } = evidence;
  // The shop's own chain lets the sums be checked. The report says that it proves nothing more.
  const chain = sale.draw?.beacon?.chain;
  const seedHash = sale.draw?.seedHash;
  return {
    ...evidence,
    verdict: await verifyDraw(proof, { ...options, seedHash, receipt, head: keptHead?.head, chain }),
  };
}

export interface Checker {
  check: typeof check;
  report: typeof report;
}

export type CheckerScript = HTMLScriptElement & { checker?: Checker };

// Handed over on the script's own element, so that a shop's page gets no new global name.
(document.currentScript as CheckerScript).checker = { check, report };
