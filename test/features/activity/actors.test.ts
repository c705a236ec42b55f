import { expect, it } from 'vitest';
import { actorMeant } from '../../../src/features/activity/actors.ts';

it("takes a typed actor for a key's name, unless it is the master key or the scheduler", () => {
  const meant = [undefined, 'admin', 'scheduler', 'night', 'key:scheduler'].map(actorMeant);
  expect(meant).toEqual([undefined, 'admin', 'scheduler', 'key:night', 'key:scheduler']);
});
