import type { Command } from 'commander';
import { EXIT_ON_FINDING } from './audit.ts';
import { connect, connectAsPublic, operatorCommand, publicCommand, type ServerOptions } from './connect.ts';
import type { VerifyOptions } from './draw/verify.ts';
import { report } from './terminal.ts';
import { deliverWhole } from './whole-file.ts';

export function addDrawCommands(program: Command): void {
  const draw = program.command('draw').description("download and check a draw's proof, or give it its beacon");

  publicCommand(draw, 'proof <sale>', "download a draw's proof, which needs no key")
    .option('-o, --output <file>', 'where to write, or - for standard output', '-')
    .action(async (saleId: string, options: ServerOptions & { output: string }) => {
      const client = connectAsPublic(options);
      async function* content(): AsyncGenerator<Uint8Array> {
        yield* await client.drawProof(saleId);
      }
      await deliverWhole('proof', content(), options.output);
    });

  draw
    .command('verify <file>')
    .description('recompute a draw offline from its proof, or - for standard input')
    .option('--receipt <file>', "an entrant's receipt, or the whole place")
    .option('--head <file>', 'the head, or the whole sale, as saved before the round was due')
    .option('--chain <file>', "a drand chain's info, to trust it besides quicknet")
    .option('--seed-hash <hex>', 'the hash that was published before the draw')
    .option('--json', 'print JSON, for scripts')
    .addHelpText('after', `\nExits with 0 if it verifies, ${EXIT_ON_FINDING} if it does not, 1 if it could not run.`)
    .action(async (path: string, options: VerifyOptions) => {
      const { verify } = await import('./draw/verify.ts');
      if (!(await verify(path, options))) process.exitCode = EXIT_ON_FINDING;
    });

  operatorCommand(draw, 'beacon <sale> <signature>', "give a waiting draw its round's signature").action(
    async (saleId: string, signature: string, options: ServerOptions) => {
      const state = await connect(options).giveBeacon(saleId, signature);
      report(options, state, [`The draw of ${saleId} has the signature of round ${state.beacon?.round}.`]);
    },
  );
}
