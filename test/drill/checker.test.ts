// @module-tag slow
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { runDrill } from '../../drill/drill.ts';
import { type Kind, planOf } from '../../drill/plan.ts';
import { DIST, openStage } from '../../drill/stage/stage.ts';
import { ROOT, tempFolder } from '../support/program.ts';
import { describeWith } from '../support/shared.ts';

type Patch = [file: string, from: string, to: string];

/** Drills a copy of the built program with these changes made to it. */
async function drillBroken(kind: Kind, patches: Patch[], agreeWithinMs?: number) {
  const folder = tempFolder();
  const dist = join(folder, 'dist');
  cpSync(DIST, dist, { recursive: true });
  for (const name of ['package.json', 'node_modules']) symlinkSync(join(ROOT, name), join(folder, name));
  for (const [file, from, to] of patches) {
    const source = readFileSync(join(dist, file), 'utf8');
    expect(source, `the guard in ${file}`).toContain(from);
    writeFileSync(join(dist, file), source.replace(from, to));
  }
  const stage = await openStage('redis', dist);
  onTestFinished(stage.close);
  const { breaches } = await runDrill(stage, { ...planOf(1, kind), openSeconds: 1 }, agreeWithinMs);
  return breaches.map(({ promise, detail }) => `${promise}: ${detail}`);
}

// A drill has deadlines of its own, whose errors say what it was waiting for.
vi.setConfig({ testTimeout: 400_000 });

describeWith(['redis', 'postgres'], 'the checker fails an engine', () => {
  test('that does not check the stock', async () => {
    const breaches = await drillBroken('redis-killed', [
      ['gate/lua/admit.lua', 'if quantity > onOffer then', 'if false then'],
      ['sale/buy.js', 'request.quantity > available', 'false'],
      ['ledger/schema.js', "not_oversold: 'available >= 0 and ", "not_oversold: '"],
    ]);
    expect(breaches).toContainEqual(expect.stringMatching(/^never oversold: orders held/));
  });

  test('that takes a resent request for a new one', async () => {
    const breaches = await drillBroken('replies-lost', [
      ['http/routes/purchase.js', 'id: ticket.requestId', 'id: retry ? tokens.newId(now) : ticket.requestId'],
    ]);
    expect(breaches).toContainEqual(expect.stringMatching(/^once: no request of/));
  });

  test('whose gate never lets go of a reservation', async () => {
    const breaches = await drillBroken(
      'redis-flushed',
      [['gate/lua/apply.lua', 'if n == 0 then return end', 'do return end']],
      3_000,
    );
    expect(breaches).toContainEqual(expect.stringMatching(/^never undersold: the gate keeps [1-9]\d* reservations/));
  });
});
