import Type, { type Static } from 'typebox';
import { Named, OneOf, OrNull } from '../../api/common.ts';

export const Health = Named('Health', {
  database: OneOf(['up', 'no writes', 'down']),
  redis: OneOf(['up', 'down', 'not configured']),
  troubledWebhooks: OrNull(
    Type.Integer({
      description: 'Webhooks that are disabled, failing or late. Null if they could not be read in time.',
    }),
  ),
});
export type Health = Static<typeof Health>;
