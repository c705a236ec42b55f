// Pearson's chi-squared test of winning against the tenth of the crowd in which an entrant arrived.
import { hash } from 'node:crypto';
import { expect, it } from 'vitest';
import { drawLots, finalList, ticketOf } from '../../../src/features/draw/shuffle.ts';

const [DRAWS, ENTRANTS, WINNERS, GROUPS] = [100, 500, 100, 10];
/** With nine degrees of freedom, chance alone goes past this once in a thousand times. */
const CRITICAL = 27.88;

/** Each draw's entrants, in the order of their arrival. Their ids rise with time, as real ones do. */
const draws = await Promise.all(
  Array.from({ length: DRAWS }, async (_, draw) => {
    const entrants = Array.from({ length: ENTRANTS }, (_, arrival) => {
      const id = (draw * ENTRANTS + arrival).toString(16).padStart(32, '0');
      return { ticket: ticketOf(id), quantity: 1, skus: ['x'], rank: 0, won: null };
    });
    await drawLots(
      hash('sha256', `seed ${draw}`),
      { stock: [{ sku: 'x', units: WINNERS }] },
      await finalList(entrants),
    );
    return entrants;
  }),
);

function chiSquared(winnersOf) {
  const wins = Array(GROUPS).fill(0);
  for (const entrants of draws) {
    const winners = winnersOf(entrants.map((entrant, arrival) => ({ ...entrant, arrival })));
    expect(winners).toHaveLength(WINNERS);
    for (const { arrival } of winners) wins[Math.floor((arrival * GROUPS) / ENTRANTS)]++;
  }
  const expected = (DRAWS * WINNERS) / GROUPS;
  // Nobody wins twice, which narrows the spread by this factor.
  const narrowing = (ENTRANTS - WINNERS) / (ENTRANTS - 1);
  return wins.reduce((sum, won) => sum + (won - expected) ** 2 / (expected * narrowing), 0);
}

it('finds no link between arriving early and winning', () => {
  expect(chiSquared((entrants) => entrants.filter((entrant) => entrant.won))).toBeLessThan(CRITICAL);
});

it('would find one if the first to arrive gained a twentieth of the line on the last', () => {
  const turn = ({ rank, arrival }) => rank + arrival / 20;
  expect(chiSquared((entrants) => entrants.sort((a, b) => turn(a) - turn(b)).slice(0, WINNERS))).toBeGreaterThan(
    CRITICAL,
  );
});
