import type { Command } from 'commander';
import { changesBetween, describeChange, isRecord } from '../api/changes.ts';
import type { Settings } from '../features/settings/schemas.ts';
import { CommandError } from './command-error.ts';
import { connect, operatorCommand, type ServerOptions } from './connect.ts';
import { report, table } from './terminal.ts';

export function addSettingsCommands(program: Command): void {
  const settings = program.command('settings').description('show and change the live settings');

  operatorCommand(settings, 'show', 'show the live settings').action(async (options: ServerOptions) => {
    const current = await connect(options).settings();
    report(options, current, table([...byName(current)].map(([name, value]) => [name, JSON.stringify(value)])));
  });

  operatorCommand(settings, 'set <name=value...>', 'change settings, such as paused=true buyerRate.requests=20').action(
    async (pairs: string[], options: ServerOptions) => {
      const admin = connect(options);
      const before = await admin.settings();
      const patch = patchOf(pairs, before);
      const after = await admin.changeSettings(patch);
      const changes = Object.keys(patch).flatMap((name) =>
        changesBetween(before[name as keyof Settings], after[name as keyof Settings], name),
      );
      report(options, after, changes.length > 0 ? ['Changed:', ...changes.map(describeChange)] : ['Nothing changes.']);
    },
  );
}

/** A part of a group is named like `breaker.openSeconds`. The block lists have their own commands. */
function byName({ blockedBuyers, blockedRanges, ...settings }: Settings): Map<string, unknown> {
  return new Map(
    Object.entries(settings).flatMap(([name, value]): [string, unknown][] =>
      isRecord(value) ? Object.entries(value).map(([part, each]) => [`${name}.${part}`, each]) : [[name, value]],
    ),
  );
}

/** The API replaces a group whole, so the parts that are not named keep their present values. */
function patchOf(pairs: readonly string[], current: Settings): Record<string, unknown> {
  const known = byName(current);
  const seen = new Set<string>();
  const patch: Record<string, unknown> = {};
  for (const pair of pairs) {
    const [, name, text = ''] = /^\s*([^=]*?)\s*=(.*)$/s.exec(pair) ?? [];
    if (name === undefined) throw new CommandError(`Write ${pair} as NAME=VALUE, without spaces around the =.`);
    if (!known.has(name)) {
      throw new CommandError(`${name} is not one of the settings: ${[...known.keys()].join(', ')}.`);
    }
    if (seen.has(name)) throw new CommandError(`${name} is given twice.`);
    seen.add(name);
    const value = readValue(name, text.trim(), known.get(name));
    const [group = '', part] = name.split('.');
    const others = (patch[group] ?? current[group as keyof Settings]) as object;
    patch[group] = part === undefined ? value : { ...others, [part]: value };
  }
  return patch;
}

/** The type of the present value says how to read the new one. */
function readValue(name: string, text: string, present: unknown): unknown {
  if (Array.isArray(present)) {
    if (text === '') throw new CommandError(`${name} has no value. To empty the list, write ${name}=[].`);
    return text
      .replace(/^\[(.*)\]$/s, '$1')
      .split(/[\s,"]+/)
      .filter(Boolean);
  }
  if (typeof present === 'boolean') {
    if (/^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
    throw new CommandError(`${name} must be true or false.`);
  }
  if (typeof present === 'string') return text;
  if (/^(0|[1-9]\d*)$/.test(text)) return Number(text);
  throw new CommandError(`${name} must be a whole number in plain digits.`);
}
