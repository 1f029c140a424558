import { InvalidArgumentError, type Command } from 'commander';

export interface ClientOptions {
  data?: string;
  json?: boolean;
}

/** Declares a command that talks to a running server, with the options that all of those take. */
export function clientCommand(parent: Command, nameAndArguments: string, config?: { isDefault: boolean }): Command {
  return parent
    .command(nameAndArguments, config)
    .option('--data <dir>', 'the data folder of the local server (default: .meshflow)')
    .option('--json', 'print JSON, for scripts');
}

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number, 1 or more.');
  return Number(text);
}
