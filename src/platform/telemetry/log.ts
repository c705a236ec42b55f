import { type Logger, pino, stdSerializers, stdTimeFunctions } from 'pino';

export type Log = Logger;

export function createLog(level: string): Log {
  return pino({
    level,
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (label) => ({ level: label }) },
    serializers: {
      // Drivers hang the failed command on their errors, with its arguments: passwords and buyers' ids among them.
      err: (error: Error) => {
        const { type, message, stack, code } = stdSerializers.err(error);
        return { type, message, stack, code };
      },
    },
  });
}
