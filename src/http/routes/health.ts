import Type from 'typebox';
import { OneOf } from '../../api/common.ts';
import type { Gate } from '../../gate/gate.ts';
import type { Watcher } from '../../journal/watcher.ts';
import { MAX_SILENCE_MS } from '../../journal/watcher.ts';
import { ROLES, type Role } from '../../platform/roles.ts';
import { DATABASE_STATES, type Database, type DatabaseState } from '../../platform/sql/database.ts';
import { sendProblem } from '../problems.ts';
import type { Http } from '../routing.ts';

const Ready = Type.Object({
  status: OneOf(['ready']),
  database: OneOf([...DATABASE_STATES]),
  redis: OneOf(['up', 'down', 'not configured']),
});
const ReadyQuery = Type.Object({ role: Type.Optional(OneOf([...ROLES])) });

/** The roles that can still do useful work in each state. Sale pages come from memory. */
const CAN_SERVE: Record<DatabaseState, readonly Role[]> = {
  up: ROLES,
  'no writes': ['catalog', 'gateway', 'push', 'admin'],
  down: ['catalog'],
};

interface Needs {
  database: Database;
  watcher: Watcher;
  gate: Gate | undefined;
  roles: ReadonlySet<Role>;
}

export function healthRoutes(http: Http, { database, watcher, gate, roles }: Needs): void {
  http.get(
    '/healthz',
    { schema: { summary: 'Whether the process is alive', response: { 200: Type.Object({ status: OneOf(['ok']) }) } } },
    () => ({ status: 'ok' as const }),
  );

  // Redis does not count, because the direct path sells without it.
  http.get(
    '/readyz',
    {
      schema: {
        summary: 'Whether all roles of the instance, or the one named, can serve',
        querystring: ReadyQuery,
        response: { 200: Ready },
      },
    },
    async ({ query: { role } }, reply) => {
      if (role && !roles.has(role))
        return sendProblem(reply, 'not_found', { detail: `This instance has no ${role} role.` });
      const state = watcher.silenceMs > MAX_SILENCE_MS ? 'down' : database.state;
      if (!(role ? [role] : [...roles]).every((each) => CAN_SERVE[state].includes(each))) {
        const detail =
          state === 'down' ? 'The database is not answering, or is read-only.' : 'The database rejects writes.';
        return sendProblem(reply, 'busy', { detail });
      }
      const redis = gate ? (gate.reachable ? 'up' : 'down') : 'not configured';
      return { status: 'ready', database: state, redis } as const;
    },
  );
}
