import type { Command } from 'commander';
import { EXIT_ON_FINDING } from './audit.ts';
import { connectAsPublic, publicCommand, type ServerOptions } from './connect.ts';
import type { VerifyOptions } from './draw/verify.ts';
import { deliverWhole } from './whole-file.ts';

export function addDrawCommands(program: Command): void {
  const draw = program.command('draw').description("download and check a draw's proof");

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
    .option('--seed-hash <hex>', 'the hash that was published before the draw')
    .option('--json', 'print JSON, for scripts')
    .addHelpText('after', `\nExits with 0 if it verifies, ${EXIT_ON_FINDING} if it does not, 1 if it could not run.`)
    .action(async (path: string, options: VerifyOptions) => {
      const { verify } = await import('./draw/verify.ts');
      if (!(await verify(path, options))) process.exitCode = EXIT_ON_FINDING;
    });
}
