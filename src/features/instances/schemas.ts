import Type, { type Static } from 'typebox';
import { Named, OneOf, Time } from '../../api/common.ts';
import { ROLES } from '../../platform/roles.ts';

export const Instance = Named('Instance', {
  id: Type.String({ description: 'New at each start of a process' }),
  host: Type.String(),
  pid: Type.Integer(),
  roles: Type.Array(OneOf([...ROLES])),
  version: Type.String(),
  startedAt: Time,
  seenAt: Time,
});
export type Instance = Static<typeof Instance>;

export const InstanceList = Named('InstanceList', { instances: Type.Array(Instance) });
export type InstanceList = Static<typeof InstanceList>;
