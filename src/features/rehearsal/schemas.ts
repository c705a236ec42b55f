import Type, { type Static } from 'typebox';
import { Exact, Named, SaleId, Time, Whole } from '../../api/common.ts';
import { AdmitPerMinute } from '../../api/sales.ts';
import { LIMITS } from '../../sale/limits.ts';

export const REHEARSAL_LIMITS = { units: 1_000_000, seconds: 86_400, atOnce: 10 } as const;

export const REHEARSAL_PREFIX = 'rehearsal-';
const ID = `${REHEARSAL_PREFIX}[0-9a-f]{32}`;
const SALE = new RegExp(`^${ID}$`);
const BUYER = new RegExp(`^${ID}:`);
const CREDENTIAL = new RegExp(`^(${ID})\\.(\\d{1,15})\\.(.+)$`);

/** No real sale may have an id of this form. */
export const isRehearsalId = (id: string): boolean => SALE.test(id);
/** No real buyer may have an id of this form. */
export const isRehearsalBuyerId = (id: string): boolean => BUYER.test(id);
export const rehearsalBuyerId = (saleId: string, name: string): string => `${saleId}:${name}`;

/** A JWT, behind the two things from which any instance can derive the secret that signed it. */
export interface Credential {
  saleId: string;
  endsAt: number;
  jwt: string;
}

export function formatCredential({ saleId, endsAt, jwt }: Credential): string {
  return `${saleId}.${endsAt}.${jwt}`;
}

export function parseCredential(text: string): Credential | undefined {
  const [, saleId, endsAt, jwt] = CREDENTIAL.exec(text) ?? [];
  return saleId && jwt ? { saleId, endsAt: Number(endsAt), jwt } : undefined;
}

export const RehearsalInput = Exact({
  units: Whole(1, REHEARSAL_LIMITS.units),
  seconds: Whole(1, REHEARSAL_LIMITS.seconds, 'After this long it ends by itself.'),
  admitPerMinute: Type.Optional(AdmitPerMinute),
  lines: Type.Optional(
    Whole(
      1,
      LIMITS.linesPerOrder,
      'Above 1: this many items share the units as a pool, and a buyer may have as many units.',
    ),
  ),
});
export type RehearsalInput = Static<typeof RehearsalInput>;

export const Rehearsal = Named('Rehearsal', {
  id: SaleId,
  sku: Type.String({ description: 'The first of `skus`.' }),
  skus: Type.Array(Type.String()),
  startsAt: Time,
  endsAt: Time,
  secret: Type.String({ description: "Signs this rehearsal's buyer credentials, and is shown this once." }),
});
export type Rehearsal = Static<typeof Rehearsal>;
