// @module-tag slow
import { it } from 'vitest';
import { RACE_TIMEOUT_MS, raceForBaskets } from '../support/race.ts';
import { eachSetup, WITH_REDIS } from '../support/setups.ts';

eachSetup(
  '10,000 buyers of overlapping baskets, through two instances',
  (deployment) => {
    it('oversell no pool, split no basket and strand no unit', () => raceForBaskets(deployment), RACE_TIMEOUT_MS);
  },
  { only: WITH_REDIS, autostart: false },
);
