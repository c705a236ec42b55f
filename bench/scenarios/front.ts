import { BASELINE_SHARE, startBaseline } from '../harness/baseline.ts';
import { contest, type Entrant, type Sample, type Scenario } from '../harness/compare.ts';
import { requireNginx, startNginxLua } from '../harness/peers.ts';
import { MINTED_NOTE, openSoldOut, sellOut, turnAway } from '../harness/selling.ts';
import type { Shop } from '../harness/shop.ts';
import type { Stage } from '../harness/stage.ts';

const TARGET = { bun: 1.1 };

const spillway = (stage: Stage): Promise<Shop> => stage.startSpillway('redis-postgres');
const nginx = async (stage: Stage): Promise<Shop> => startNginxLua(stage, await stage.shared(startBaseline));

async function admit(shop: Shop, buyers: number): Promise<Sample> {
  const { admittedPerSecond = 0, shed } = await sellOut(shop, buyers);
  return { perSecond: admittedPerSecond, shed };
}

function admissions(front: typeof spillway, name: string, share?: number): Entrant['start'] {
  return async (stage) => {
    const shop = await stage.shared(front);
    return { name: `Admissions, ${name}`, share, measure: (size) => admit(shop, size) };
  };
}

function refusals(front: typeof spillway, name: string): Entrant['start'] {
  return async (stage) => {
    const shop = await stage.shared(front);
    const saleId = await openSoldOut(shop);
    return { name: `Sold-out answers, ${name}`, measure: (size) => turnAway(shop, saleId, size) };
  };
}

export const front: Scenario = {
  title: 'Answers to purchases, beside nginx with Lua, on Redis and PostgreSQL',
  unit: 'answers/s',
  size: 48_000,
  notes: [
    MINTED_NOTE,
    'Admissions are timed to the last answer. Spillway commits its orders meanwhile, and nginx leaves most for later.',
    'nginx (one worker) checks the JWT, a signed token, the stock and one unit for each buyer, and nothing else.',
  ],
  check: ({ against }) => !against && requireNginx(),
  ...contest([
    { id: 'admit-nginx', peer: true, start: admissions(nginx, 'nginx + Lua', BASELINE_SHARE) },
    { id: 'admit', against: 'admit-nginx', target: TARGET, start: admissions(spillway, 'Spillway') },
    { id: 'sold-out-nginx', peer: true, start: refusals(nginx, 'nginx + Lua') },
    { id: 'sold-out', against: 'sold-out-nginx', target: TARGET, start: refusals(spillway, 'Spillway') },
  ]),
};
