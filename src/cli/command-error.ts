/** An operator's command could not do its job. Each line names a cause and, where there is one, the fix. */
export class CommandError extends Error {
  override name = 'CommandError';
  readonly lines: readonly string[];

  constructor(...lines: string[]) {
    super(lines.join('\n'));
    this.lines = lines;
  }
}
