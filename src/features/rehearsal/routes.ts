import Type from 'typebox';
import { IdParams } from '../../api/common.ts';
import type { Engine } from '../../app/engine.ts';
import { sendProblem, sendRefusal } from '../../http/problems.ts';
import { couldExist, type Http } from '../../http/routing.ts';
import { isRefusal } from '../../sale/commands.ts';
import { openRehearsal, type RehearsalNeeds, removeRehearsal } from './rehearsals.ts';
import { Rehearsal, RehearsalInput } from './schemas.ts';

export function adminRehearsalRoutes(http: Http, engine: RehearsalNeeds & Pick<Engine, 'log'>): void {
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
      const opened = await openRehearsal(engine, body);
      if (isRefusal(opened)) return sendRefusal(reply, opened);
      engine.log.info({ saleId: opened.id, ...body, actor }, 'opened a rehearsal');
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
      const refusal = await removeRehearsal(engine, id);
      if (refusal) return sendRefusal(reply, refusal);
      engine.log.info({ saleId: id, actor }, 'removed a rehearsal');
      return reply.code(204).send(null);
    },
  );
}
