import Type, { type Static } from 'typebox';
import { Exact, Named, Next, Time, Whole } from '../../api/common.ts';
import { DEFAULT_BREAKER } from '../../platform/breaker.ts';
import { BlockedBuyers, BlockedRanges, BlockSummary } from '../blocks/schemas.ts';

const MAX_ORIGINS = 500;

/** Origins are compared as text, so a form that no browser sends would never match, and is refused. */
const Origin = Type.String({
  pattern: String.raw`^(?!http://.*:80$|https://.*:443$)(\*|[a-z][a-z0-9+.-]*://([a-z0-9_.-]+|\[[0-9a-f:]+\])(:[1-9]\d{0,4})?)$`,
  maxLength: 300,
  description:
    '"*", or an origin such as https://shop.example: lower-case ASCII, with no path, trailing slash, wildcard or default port',
});

const MAX_RATE = 1_000_000_000;
export const BURST_SECONDS = 4;

const PerSecond = Whole(1, MAX_RATE, 'Purchases a second, for each sale.');
const Burst = Whole(1, BURST_SECONDS * MAX_RATE, `The most at once. ${BURST_SECONDS} times the rate unless given.`);

export const Settings = Named('Settings', {
  paused: Type.Boolean({ description: 'Refuses purchases in every sale.' }),
  corsOrigins: Type.Array(Origin, {
    maxItems: MAX_ORIGINS,
    description: 'The origins whose pages may call the /seckill routes.',
  }),
  blockedBuyers: BlockedBuyers,
  blockedRanges: BlockedRanges,
  buyerRate: Exact(
    {
      requests: Whole(1, MAX_RATE, 'Purchases by one buyer in one sale, within any window of this length.'),
      windowSeconds: Whole(1, 3_600),
    },
    'BuyerRate',
  ),
  saleRate: Exact({ perSecond: PerSecond, burst: Burst }),
  maxInFlight: Whole(1, 1_000_000, "Buyers' requests being served by one process."),
  maxDelayMs: Whole(1, 60_000, 'How far a process may fall behind before it sheds.'),
  maxConnections: Whole(1, 1_000_000, 'HTTP connections to one process.'),
  maxSockets: Whole(0, 1_000_000, 'WebSockets to one process.'),
  breaker: Exact(
    {
      errorPercent: Whole(1, 99, 'The share of failed calls to Redis or SQL that opens its breaker.'),
      openSeconds: Whole(1, 600),
    },
    'Breaker',
  ),
  gateRetentionSeconds: Whole(0, 365 * 86_400, 'How long after its end a sale stays in Redis.'),
  archiveAfterDays: Whole(0, 36_500, 'How many days after its end a sale is archived. With 0, none is.'),
  maxBacklogSeconds: Whole(1, 86_400, 'How old the oldest queued request may be before no more are admitted.'),
});
export type Settings = Static<typeof Settings>;

type ListName = 'blockedBuyers' | 'blockedRanges';
/** The settings that are stored together. The block lists are rows of their own. */
export type SettingValues = Omit<Settings, ListName>;

export const SettingsPatch = Exact({
  ...Type.Partial(Settings).properties,
  saleRate: Type.Optional(Exact({ perSecond: PerSecond, burst: Type.Optional(Burst) })),
});
export type SettingsPatch = Static<typeof SettingsPatch>;

export function completePatch({ saleRate, ...patch }: Omit<SettingsPatch, ListName>): Partial<SettingValues> {
  if (saleRate === undefined) return patch;
  const { perSecond, burst = BURST_SECONDS * perSecond } = saleRate;
  return { ...patch, saleRate: { perSecond, burst } };
}

export const SettingsLog = Named('SettingsLog', {
  changes: Type.Array(
    Type.Object({
      version: Type.Integer(),
      at: Time,
      actor: Type.String(),
      changed: SettingsPatch,
      blocks: Type.Optional(Type.Array(BlockSummary)),
    }),
  ),
  next: Next,
});
export type SettingsLog = Static<typeof SettingsLog>;

export const DEFAULT_SETTINGS: SettingValues = {
  paused: false,
  corsOrigins: [],
  buyerRate: { requests: 50, windowSeconds: 10 },
  saleRate: { perSecond: 50_000, burst: 200_000 },
  maxInFlight: 10_000,
  maxDelayMs: 2_000,
  maxConnections: 50_000,
  maxSockets: 50_000,
  breaker: DEFAULT_BREAKER,
  gateRetentionSeconds: 86_400,
  archiveAfterDays: 0,
  maxBacklogSeconds: 30,
};
