import Type from 'typebox';
import { IdParams } from '../../api/common.ts';
import { sendProblem, sendRefusal } from '../../http/problems.ts';
import { couldExist, type Http } from '../../http/routing.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import { isRefusal } from '../../sale/commands.ts';
import { openRehearsal, type RehearsalNeeds, removeRehearsal } from './rehearsals.ts';
import { Rehearsal, RehearsalInput } from './schemas.ts';

export function rehearsalRoutes(http: Http, needs: RehearsalNeeds, log: Log): void {
  http.post(
    '/admin/rehearsals',
    {
      schema: {
        summary: 'Open a hidden throwaway sale',
        description: 'First removes the rehearsals that have ended.',
        body: RehearsalInput,
        response: { 201: Rehearsal },
      },
    },
    async ({ body, actor }, reply) => {
      const opened = await openRehearsal(needs, body);
      if (isRefusal(opened)) return sendRefusal(reply, opened);
      log.info({ saleId: opened.id, ...body, actor }, 'opened a rehearsal');
      reply.code(201).header('cache-control', 'no-store');
      return opened;
    },
  );

  http.delete(
    '/admin/rehearsals/:id',
    {
      schema: {
        summary: 'Remove a rehearsal and all that it stored',
        description: 'Refuses a real sale. Safe to repeat.',
        params: IdParams,
        response: { 204: Type.Null({ description: 'Removed' }) },
      },
    },
    async ({ params: { id }, actor }, reply) => {
      if (!couldExist(id)) return sendProblem(reply, 'unknown_sale');
      const refusal = await removeRehearsal(needs, id);
      if (refusal) return sendRefusal(reply, refusal);
      log.info({ saleId: id, actor }, 'removed a rehearsal');
      return reply.code(204).send(null);
    },
  );
}
