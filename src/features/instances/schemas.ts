import Type, { type Static } from 'typebox';
import { OneOf, Time } from '../../api/common.ts';
import { ROLES } from '../../platform/roles.ts';

export const Instance = Type.Object({
  id: Type.String({ description: 'New at each start of a process' }),
  host: Type.String(),
  pid: Type.Integer(),
  roles: Type.Array(OneOf([...ROLES])),
  version: Type.String(),
  startedAt: Time,
  seenAt: Time,
});
export type Instance = Static<typeof Instance>;

export const InstanceList = Type.Object({ instances: Type.Array(Instance) });
export type InstanceList = Static<typeof InstanceList>;
