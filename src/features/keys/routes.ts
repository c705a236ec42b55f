import Type from 'typebox';
import { InvalidInput } from '../../api/common.ts';
import { parseTime } from '../../api/strings.ts';
import { sendProblem, sendRefusal } from '../../http/problems.ts';
import { couldExist, type Http } from '../../http/routing.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import { isRefusal } from '../../sale/commands.ts';
import type { ApiKeys } from './api-keys.ts';
import { ApiKeyList, Caller, KeyInput, NewApiKey } from './schemas.ts';

export function keyRoutes(http: Http, { keys, log }: { keys: ApiKeys; log: Log }): void {
  http.get(
    '/admin/whoami',
    {
      config: { scope: 'metrics', sales: 'none' },
      schema: { summary: "Tell the key's name, scope and limits", response: { 200: Caller } },
    },
    ({ actor, keyScope, keyLimits }) => ({ actor, scope: keyScope, ...keyLimits }),
  );

  http.post(
    '/admin/keys',
    { schema: { summary: 'Make an API key, which is shown this once', body: KeyInput, response: { 201: NewApiKey } } },
    async ({ body, actor, keyLimits: { expiresAt: latest } }, reply) => {
      // Otherwise a key could outlive its expiry by making another.
      if (latest && !(body.expiresAt && parseTime(body.expiresAt) <= parseTime(latest))) {
        throw new InvalidInput(
          'expiresAt',
          `is needed, and must be no later than ${latest}, when your own key expires`,
        );
      }
      const made = await keys.create(body, actor);
      if (isRefusal(made)) return sendRefusal(reply, made);
      log.info({ keyName: made.name, scope: made.scope, actor }, 'made an API key');
      reply.code(201).header('cache-control', 'no-store');
      return made;
    },
  );

  http.get('/admin/keys', { schema: { summary: 'List the API keys', response: { 200: ApiKeyList } } }, async () => ({
    keys: await keys.list(),
  }));

  http.delete(
    '/admin/keys/:name',
    {
      config: { activity: { action: 'key.revoke' } },
      schema: {
        summary: 'Revoke an API key',
        description: 'It stops working on every instance within a second.',
        params: Type.Object({ name: Type.String() }),
        response: { 204: Type.Null({ description: 'Revoked' }) },
      },
    },
    async ({ params: { name }, actor }, reply) => {
      if (!couldExist(name) || !(await keys.revoke(name))) return sendProblem(reply, 'unknown_key');
      log.info({ keyName: name, actor }, 'revoked an API key');
      return reply.code(204).send(null);
    },
  );
}
