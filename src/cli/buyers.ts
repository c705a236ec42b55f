import type { Command } from 'commander';
import { CommandError } from './command-error.ts';
import { connect, operatorCommand, type ServerOptions } from './connect.ts';
import { counted, printJson, report } from './terminal.ts';

export function addBuyerCommands(program: Command): void {
  const buyers = program.command('buyers').description('export or erase what is kept about a buyer');

  operatorCommand(buyers, 'export <id>', 'print all that is kept about a buyer, as JSON').action(
    async (id: string, options: ServerOptions) => {
      const found = await connect(options).exportBuyer(id);
      printJson(found);
      if (!found.complete) throw new CommandError('The export is incomplete: Redis is away, or a list is too long.');
    },
  );

  operatorCommand(buyers, 'erase <id>', "replace a buyer's id with a random pseudonym, for good").action(
    async (id: string, options: ServerOptions) => {
      const erased = await connect(options).eraseBuyer(id);
      const { pseudonym, sales, filesCleared, copies } = erased;
      report(options, erased, [
        `Erased from ${counted(sales.length, 'sale')} and from the logs. The pseudonym is ${pseudonym}.`,
        ...(filesCleared ? [] : ["SQLite's files keep traces of the id until no sale is open."]),
        ...copies.map((name) => `${name} in the data folder may still have the id. Delete it when you can.`),
      ]);
    },
  );
}
