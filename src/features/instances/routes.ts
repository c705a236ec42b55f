import { formatTime } from '../../api/strings.ts';
import type { Http } from '../../http/routing.ts';
import type { Database } from '../../platform/sql/database.ts';
import { InstanceList } from './schemas.ts';
import { listInstances } from './store.ts';

export function instanceRoutes(http: Http, database: Database): void {
  http.get(
    '/admin/instances',
    { schema: { summary: 'List the running processes, oldest first', response: { 200: InstanceList } } },
    async () => ({
      instances: (await listInstances(database)).map(({ id, host, pid, roles, version, startedAt, seenAt }) => {
        return {
          id,
          host,
          pid,
          roles: [...roles],
          version,
          startedAt: formatTime(startedAt),
          seenAt: formatTime(seenAt),
        };
      }),
    }),
  );
}
