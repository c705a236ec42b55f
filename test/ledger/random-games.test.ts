import fc from 'fast-check';
import { expect, it } from 'vitest';
import { toCounter } from '../../src/formats/rows.ts';
import { loadCounters, loadHoldings, loadResults } from '../../src/ledger/commit/load.ts';
import { loadPlaces } from '../../src/ledger/places.ts';
import { decide } from '../../src/sale/decide.ts';
import {
  BUYERS,
  basketGames,
  games,
  HOLDERS,
  lineGames,
  poolGames,
  poolLineGames,
  slotGames,
} from '../sale/model/moves.ts';
import { play, seed } from '../sale/model/play.ts';
import { fuzz } from '../support/fuzz.ts';
import { eachLedger } from '../support/ledgers.ts';

eachLedger('random games', (ledger) => {
  const subject = {
    async commit(saleId, commands, now) {
      const { outcomes, entry } = await ledger.commit(saleId, commands, (state, batch) => decide(state, batch, now));
      return { outcomes, events: [...(entry?.events ?? [])] };
    },
    read: (saleId, ids) =>
      ledger.database.read(async (db) => {
        const scope = { db, dialect: ledger.database.dialect, saleId };
        return {
          counters: new Map((await loadCounters(scope, 'all')).map((row) => [row.sku, toCounter(row)])),
          holdings: await loadHoldings(scope, HOLDERS),
          places: await loadPlaces(scope, BUYERS),
          results: await loadResults(scope, ids),
        };
      }),
  };

  const playAll = (games, seed: number, numRuns = 15) =>
    fc.assert(
      fc.asyncProperty(games, async (game) => {
        const { saleId } = await play(game, subject);
        expect(await ledger.audit(saleId)).toEqual({ ok: true, pending: 0, findings: [] });
      }),
      // Shrinking a game takes hundreds of replays, too many for a database.
      { seed, numRuns, endOnFailure: true },
    );

  for (const [name, kind, runs] of [
    ['no line', games],
    ['a waitlist', lineGames],
    ['slots', slotGames],
    ['baskets', basketGames, 8],
    ['pools', poolGames, 8],
    ['a waitlist for pools', poolLineGames, 4],
  ]) {
    it(`stores what the reference holds, with ${name} and a clean audit`, () => playAll(kind, seed, runs));
    fuzz(name, (fresh) => playAll(kind, fresh));
  }
});
