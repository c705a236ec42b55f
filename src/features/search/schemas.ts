import Type, { type Static } from 'typebox';
import { Exact, Named, OpaqueId } from '../../api/common.ts';
import { Order } from '../../api/orders.ts';
import { Place } from '../line/schemas.ts';
import { RequestReport } from '../requests/schemas.ts';

export const SearchQuery = Exact({ id: OpaqueId });

export const Findings = Named('Findings', {
  orders: Type.Array(Order),
  places: Type.Array(Type.Object({ ...Place.properties, buyerId: OpaqueId })),
  requests: Type.Array(RequestReport, { description: 'Purchases that are processing or have failed.' }),
  blocked: Type.Boolean({ description: 'Whether a buyer with this id is blocked.' }),
  complete: Type.Boolean({ description: 'False if Redis did not answer, or there was too much to search.' }),
});
export type Findings = Static<typeof Findings>;
