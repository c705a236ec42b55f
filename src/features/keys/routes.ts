import Type from 'typebox';
import { sendProblem, sendRefusal } from '../../http/problems.ts';
import { couldExist, type Http } from '../../http/routing.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import { isRefusal } from '../../sale/commands.ts';
import type { ApiKeys } from './api-keys.ts';
import { ApiKeyList, Caller, KeyInput, NewApiKey } from './schemas.ts';

export function keyRoutes(http: Http, { keys, log }: { keys: ApiKeys; log: Log }): void {
  http.get(
    '/admin/whoami',
    { config: { scope: 'metrics' }, schema: { summary: "Tell the key's name and scope", response: { 200: Caller } } },
    ({ actor, keyScope }) => ({ actor, scope: keyScope }),
  );

  http.post(
    '/admin/keys',
    { schema: { summary: 'Make an API key, which is shown this once', body: KeyInput, response: { 201: NewApiKey } } },
    async ({ body, actor }, reply) => {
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
