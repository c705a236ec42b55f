import Type from 'typebox';
import { IdParams } from '../../api/common.ts';
import { formatTime } from '../../api/strings.ts';
import { sendProblem, sendRefusal } from '../../http/problems.ts';
import type { Http } from '../../http/routing.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import { isRefusal } from '../../sale/commands.ts';
import { type Purpose, RotateInput, SigningKey, SigningKeyList } from './schemas.ts';
import { revokeKey, rotateKey, selectKeys } from './store.ts';
import type { SigningKeyRow } from './tables.ts';

function keyView({ id, purpose, signs_from }: SigningKeyRow): SigningKey {
  return { id, purpose: purpose as Purpose, signsFrom: formatTime(signs_from) };
}

export function signingKeyRoutes(http: Http, database: Database, log: Log): void {
  http.get(
    '/admin/signing-keys',
    { schema: { summary: 'List the signing keys, without their secrets', response: { 200: SigningKeyList } } },
    async () => ({ keys: (await database.read(selectKeys)).map(keyView) }),
  );

  http.post(
    '/admin/signing-keys',
    {
      schema: {
        summary: 'Rotate: make a new signing key for a purpose',
        description: 'What older keys signed stays valid until they are revoked.',
        body: RotateInput,
        response: { 201: SigningKey },
      },
    },
    async ({ body, actor }, reply) => {
      const key = await rotateKey(database, body.purpose);
      if (isRefusal(key)) return sendRefusal(reply, key);
      log.info({ keyId: key.id, actor }, 'made a signing key');
      reply.code(201);
      return keyView(key);
    },
  );

  http.delete(
    '/admin/signing-keys/:id',
    {
      schema: {
        summary: 'Revoke a signing key, and all that it signed',
        params: IdParams,
        response: { 204: Type.Null({ description: 'Revoked' }) },
      },
    },
    async ({ params: { id }, actor }, reply) => {
      const outcome = await revokeKey(database, id);
      if (isRefusal(outcome)) return sendRefusal(reply, outcome);
      if (!outcome.found) return sendProblem(reply, 'unknown_key', { detail: 'There is no such signing key.' });
      log.info({ keyId: id, actor }, 'revoked a signing key');
      return reply.code(204).send(null);
    },
  );
}
