// The calls that the engine makes to a shop, for the OpenAPI document.
import type { Operation } from '../../http/openapi/document.ts';
import { EventBody, PlaceEvent, SaleEvent } from '../events/schemas.ts';

const HEADERS = {
  'webhook-id': 'The same on every attempt, so a repeat can be recognised.',
  'webhook-timestamp': 'The time of this attempt, in seconds since 1970.',
  'webhook-signature': 'As Standard Webhooks defines it. Verify it on the raw body.',
};

function callWith(summary: string, schema: object): Operation {
  return {
    summary,
    description: 'Events can arrive twice, and in any order.',
    parameters: Object.entries(HEADERS).map(([name, description]) => {
      return { name, in: 'header', required: true, description, schema: { type: 'string' } };
    }),
    requestBody: { required: true, content: { 'application/json': { schema } } },
    responses: {
      '2XX': { description: 'The shop has stored the event.' },
      410: { description: 'Disables the webhook.' },
      default: { description: 'The event is sent again later.' },
    },
  };
}

export const WEBHOOK_CALLS = {
  orderEvent: callWith('An order was made, or has changed', EventBody),
  placeEvent: callWith('A place in line was taken, or has changed', PlaceEvent),
  saleEvent: callWith('A sale or its draw has reached a new stage', SaleEvent),
};
