import Type, { type Static } from 'typebox';
import { Exact, Named, OneOf, SaleId, Time } from '../../api/common.ts';

/** Each allows all that those before it do. */
export const KEY_SCOPES = ['metrics', 'read', 'orders', 'admin'] as const;
export type KeyScope = (typeof KEY_SCOPES)[number];

export const allows = (held: KeyScope, needed: KeyScope): boolean =>
  KEY_SCOPES.indexOf(held) >= KEY_SCOPES.indexOf(needed);

const MAX_SALES = 100;

const KeyLimits = Type.Object({
  expiresAt: Type.Optional(Time),
  sales: Type.Optional(
    Type.Array(SaleId, {
      minItems: 1,
      maxItems: MAX_SALES,
      description: 'The only sales that the key may reach. They need not exist yet.',
    }),
  ),
});
export type KeyLimits = Static<typeof KeyLimits>;

export const Caller = Named('Caller', {
  actor: Type.String({ description: '`admin` (the master key) or `key:<name>`.' }),
  scope: OneOf(KEY_SCOPES),
  ...KeyLimits.properties,
});
export type Caller = Static<typeof Caller>;

/** A name goes into paths and timelines, so it has the form of a sale's id. */
export const KeyInput = Exact({ name: SaleId, scope: OneOf(KEY_SCOPES), ...KeyLimits.properties });
export type KeyInput = Static<typeof KeyInput>;

export const ApiKey = Named('ApiKey', {
  ...KeyInput.properties,
  expired: Type.Boolean(),
  createdAt: Time,
  createdBy: Type.String({ description: '`admin` (the master key) or `key:<name>`.' }),
});
export type ApiKey = Static<typeof ApiKey>;

export const NewApiKey = Named('NewApiKey', {
  ...ApiKey.properties,
  key: Type.String({ description: 'Shown this once. Only its hash is stored.' }),
});
export type NewApiKey = Static<typeof NewApiKey>;

export const ApiKeyList = Named('ApiKeyList', { keys: Type.Array(ApiKey) });
export type ApiKeyList = Static<typeof ApiKeyList>;
