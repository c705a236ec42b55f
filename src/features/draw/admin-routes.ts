import Type from 'typebox';
import { Exact, IdParams, InvalidInput } from '../../api/common.ts';
import { DrawState } from '../../api/draws.ts';
import { drawStateView } from '../../api/views.ts';
import { sendProblem, sendRefusal } from '../../http/problems.ts';
import { couldExist, type Http } from '../../http/routing.ts';
import type { Submitter } from '../../ledger/commit/committer.ts';
import { readSale } from '../../ledger/sales.ts';
import type { Database } from '../../platform/sql/database.ts';
import { isRefusal } from '../../sale/commands.ts';
import { isSignatureOf } from './chain.ts';

const Pasted = Type.String({ maxLength: 1_000 });

/** A relay's whole answer may be sent as it is. The signature alone decides. */
const RoundInput = Exact({
  signature: Pasted,
  round: Type.Optional(Type.Integer()),
  randomness: Type.Optional(Pasted),
});

export function beaconRoute(http: Http, { database, committer }: { database: Database; committer: Submitter }): void {
  http.post(
    '/admin/sales/:id/draw/beacon',
    {
      schema: {
        summary: "Give a draw the signature of its beacon's round",
        params: IdParams,
        body: RoundInput,
        response: { 200: DrawState },
      },
    },
    async ({ params: { id }, body }, reply) => {
      const sale = couldExist(id) ? await readSale(database, id) : undefined;
      if (sale === undefined) return sendProblem(reply, 'unknown_sale');
      const { draw } = sale;
      if (draw?.beacon === undefined)
        return sendProblem(reply, 'invalid_state', { detail: 'This sale has no beacon.' });
      const { chain, round } = draw.beacon;
      if ((body.round ?? round) !== round) throw new InvalidInput('round', `must be ${round}, the round of this draw`);
      const signature = body.signature.replace(/[\s"]/g, '').toLowerCase();
      if (!(await isSignatureOf(chain, round, signature))) {
        throw new InvalidInput('signature', `is not that of round ${round} of chain ${chain.hash}`);
      }
      const outcome = await committer.submit(id, { type: 'takeRound', round, signature });
      return isRefusal(outcome) ? sendRefusal(reply, outcome) : drawStateView(draw);
    },
  );
}
