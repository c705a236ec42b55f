// What a sale shows of its draw. docs/draw-proofs.md says what each part proves.
import Type, { type Static } from 'typebox';
import { Named, OneOf, OpaqueId, SaleId, Time } from './common.ts';

const Count = Type.Integer();
const Key = Type.String({ description: "The shop's public Ed25519 key, in hex." });

/** What a signed receipt and a head both have, beside the sale's id and the seed's hash. */
export const Signed = Type.Object({
  drawAt: Time,
  chainHash: Type.String(),
  round: Count,
  key: Key,
  signature: Type.String(),
});

export const DrawHead = Named('DrawHead', {
  saleId: SaleId,
  seedHash: Type.String(),
  listHash: Type.String(),
  places: Count,
  removed: Count,
  stock: Type.Array(Type.Object({ sku: OpaqueId, units: Count, pools: Type.Optional(Type.Array(OpaqueId)) })),
  pools: Type.Optional(Type.Array(Type.Object({ id: OpaqueId, units: Count }))),
  signedAt: Time,
  ...Signed.properties,
});

export const DrawState = Named('DrawState', {
  stage: OneOf(['open', 'closed', 'drawn']),
  seedHash: Type.String({ description: 'SHA-256 of the secret seed, which the proof reveals.' }),
  beacon: Type.Optional(
    Type.Object({
      chain: Type.Object({ hash: Type.String(), publicKey: Type.String(), genesisAt: Count, periodMs: Count }),
      round: Count,
      dueAt: Time,
    }),
  ),
  key: Type.Optional(Key),
  head: Type.Optional(DrawHead),
});
export type DrawState = Static<typeof DrawState>;
