// @module-tag slow
import { build } from 'esbuild';
import { expect, it } from 'vitest';
import { toText } from '../features/draw/second-opinion.ts';
import { placeOf, signedDraw } from '../features/draw/signed-draw.ts';
import { CHAIN } from '../features/draw/test-chain.ts';
import { describeInBrowser } from '../support/browser.ts';
import { ROOT } from '../support/program.ts';

describeInBrowser('spillway/verify', (openPage) => {
  it('checks a draw with a beacon in a page, and reports its progress', async () => {
    const { outputFiles } = await build({
      stdin: { contents: "import * as all from 'spillway/verify'; globalThis.verifier = all;", resolveDir: ROOT },
      bundle: true,
      write: false,
      platform: 'browser',
    });
    const { rows, receiptAfterHead } = signedDraw({ places: Array.from({ length: 3_000 }, (_, n) => placeOf(n)) });
    const receipt = receiptAfterHead(placeOf(7));
    const page = await openPage();
    await page.addScriptTag({ content: outputFiles[0].text });
    const { verdict, shares } = await page.evaluate(
      async ({ proof, ...options }) => {
        const shares = [];
        const onProgress = (share) => shares.push(share);
        return {
          verdict: await globalThis.verifier.verifyDraw(new Blob([proof]).stream(), { ...options, onProgress }),
          shares,
        };
      },
      { proof: toText(rows), receipt, chain: CHAIN },
    );
    const { rank } = rows.find(({ ticket }) => ticket === receipt.ticket);
    expect(verdict).toMatchObject({ ok: true, places: 3_000, winners: 3, receipt: { rank } });
    expect(shares).toEqual(shares.toSorted((a, b) => a - b));
    expect([shares[0] < 0.5, shares.at(-1)]).toEqual([true, 1]);
  });
});
