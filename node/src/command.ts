// Running the seedbed command.

import { execFile } from "node:child_process";

type Scalar = string | number | bigint | boolean | undefined;
type OptionValue = Scalar | Record<string, string | number>;

/** The command's options in camel case. `source` is `--from`, and a list repeats its option. */
export type Options = Record<string, OptionValue | OptionValue[]>;

/** What `seedbed seed --json` prints. */
export interface Summary {
  seed: number;
  now: string;
  dry_run: boolean;
  seconds: number;
  tables: { name: string; rows: number; phase: number; note?: string; error?: string; sample?: Record<string, unknown>[] }[];
  created: string[];
  warnings: string[];
}

/** What was asked for cannot be made. The message names the table, the column or the constraint. */
export class SeedbedError extends Error {
  override name = "SeedbedError";
}

export function findBinary(): string {
  const name = `@seedbed/${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${name}/seedbed${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    throw new SeedbedError(`the package ${name} is missing. It holds the binary; do not omit optional dependencies`);
  }
}

export function flags(options: Options): string[] {
  return Object.entries(options).flatMap(([name, value]) => {
    const flag = name === "source" ? "--from" : `--${name.replace(/[A-Z_]/g, dashed)}`;
    return [value].flat().flatMap((item) => {
      if (item === undefined || item === null || item === false) return [];
      if (typeof item !== "object") return item === true ? flag : `${flag}=${item}`;
      const pairs = Object.entries(item).map(([key, own]) => `${key}=${own}`);
      return (name === "locale" ? [pairs.join(",")] : pairs).map((pair) => `${flag}=${pair}`);
    });
  });
}

function dashed(letter: string): string {
  return letter === "_" ? "-" : `-${letter.toLowerCase()}`;
}

/** Other users can see a process's arguments, so a URL with its password goes here. */
export function environment(url: string | undefined): Record<string, string | undefined> {
  return url === undefined ? process.env : { ...process.env, DATABASE_URL: url };
}

/** Runs `seedbed seed`, and returns its JSON summary. Without a URL it takes DATABASE_URL, also from `.env`. */
export function seed(url?: string, options: Options = {}): Promise<Summary> {
  return new Promise((resolve, reject) => {
    const settings = { env: environment(url), maxBuffer: Infinity };
    execFile(findBinary(), ["seed", "--json", ...flags(options)], settings, (error, output, errors) => {
      if (error) reject(new SeedbedError(errors.trim().replace(/^error: /, "") || error.message));
      else resolve(JSON.parse(output) as Summary);
    });
  });
}
