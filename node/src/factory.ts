// A client of `seedbed serve`, which decides everything. This only runs its statements and keeps their rows.

import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { createInterface } from "node:readline";

import { SeedbedError, environment, findBinary, flags } from "./command";
import { type Connection, type Execute, type Row, adapt, usesLocalTime } from "./connections";
import { decode, encode } from "./values";

const MOST_ROWS = 50_000;

export interface FactoryOptions {
  seed?: number;
  profile?: string;
  source?: string;
  locale?: string;
  now?: string;
  allowCommands?: boolean;
}

/** A column takes a value, a foreign key a key or an object for a new parent, and a child table a count or a list. */
export type Values = Record<string, Value> | object;
type Value = ((number: number) => unknown) | string | number | bigint | boolean | null | undefined | object;

interface Tree<R> {
  row: R;
  children: [string, Tree<R>[]][];
}

interface Statement {
  sql: string;
  params: (string | { hex: string })[];
}

interface Message {
  run?: Statement[];
  made: Tree<number>[];
  built: Tree<Row>;
  error?: string;
}

class Server {
  readonly #child;
  readonly #lines: AsyncIterator<string>;

  constructor(url: string | undefined, options: FactoryOptions) {
    const command = ["serve", "--protocol=1", ...flags({ ...options })];
    this.#child = spawn(findBinary(), command, { env: environment(url), stdio: ["pipe", "pipe", "inherit"] });
    // Either failure also ends the output, and is reported there.
    this.#child.on("error", () => undefined).stdin.on("error", () => undefined);
    this.#lines = createInterface({ input: this.#child.stdout })[Symbol.asyncIterator]();
    this.#child.unref();
  }

  /** Only a factory that is waiting for an answer keeps the program alive. */
  async ask(message?: unknown): Promise<Message> {
    const output = this.#child.stdout as Socket;
    if (message !== undefined) this.#child.stdin.write(`${JSON.stringify(message)}\n`);
    output.ref();
    const line = await this.#lines.next();
    output.unref();
    if (line.done) throw new SeedbedError("the factory is closed, or its process has ended");
    const answer = JSON.parse(line.value) as Message;
    if (answer.error !== undefined) throw new SeedbedError(answer.error);
    return answer;
  }

  stop(): void {
    this.#child.stdin.end();
  }
}

/** Makes valid rows, with the parents that they need, on the caller's own connection. */
export class Factory {
  readonly #server: Server;
  /** Calls take turns. */
  #last: Promise<unknown> = Promise.resolve();
  #rows = 0;

  private constructor(server: unknown) {
    this.#server = server as Server;
  }

  /** Reads the schema and `seedbed.toml`. Without a URL it takes DATABASE_URL, also from `.env`. */
  static async open(url?: string, options: FactoryOptions = {}): Promise<Factory> {
    const server = new Server(url, options);
    await server.ask();
    return new Factory(server);
  }

  /** Inserts one row, and returns it as it is stored, with the children that were asked for. */
  async make<R = Row>(connection: Connection, table: string, values: Values = {}): Promise<R> {
    return (await this.makeMany<R>(connection, table, 1, values))[0] as R;
  }

  /** Inserts `count` rows. A function among the values is called for each. */
  async makeMany<R = Row>(connection: Connection, table: string, count: number, values: Values = {}): Promise<R[]> {
    if (!Number.isInteger(count) || count < 0 || count > MOST_ROWS) {
      throw new SeedbedError(`the count must be a whole number from 0 to ${MOST_ROWS}`);
    }
    const [execute, rows] = [adapt(connection), [] as unknown[]];
    while (rows.length < count) rows.push(await encode(values, ++this.#rows, usesLocalTime(connection)));
    const [{ made }, kept] = await this.#call({ call: "make", table, rows, placeholders: "native" }, execute);
    return made.map((tree) => assemble(tree, (place) => kept[place]) as R);
  }

  /** Returns a row without writing it. A connection is only read, for lookups and for parents that are named. */
  build<R = Row>(table: string, values?: Values): Promise<R>;
  build<R = Row>(connection: Connection, table: string, values?: Values): Promise<R>;
  async build(...given: unknown[]): Promise<Row> {
    const execute = typeof given[0] === "string" ? undefined : adapt(given.shift() as Connection);
    const values = await encode(given[1] ?? {}, ++this.#rows);
    const [{ built }] = await this.#call({ call: "build", table: given[0], values, placeholders: execute && "native" }, execute);
    return assemble(built, (row) => Object.fromEntries(Object.entries(row).map(([name, own]) => [name, decode(own)])));
  }

  /** Ends the factory's process after the calls that are waiting. That also happens when this program ends. */
  async close(): Promise<void> {
    await this.#last;
    this.#server.stop();
  }

  #call(call: unknown, execute: Execute | undefined): Promise<[Message, Row[]]> {
    const turn = this.#last.then(async (): Promise<[Message, Row[]]> => {
      const kept: Row[] = [];
      let answer = await this.#server.ask(call);
      while (answer.run && execute) answer = await this.#server.ask(await run(answer.run, execute, kept));
      return [answer, kept];
    });
    this.#last = turn.catch(() => undefined);
    return turn;
  }
}

async function run(statements: Statement[], execute: Execute, kept: Row[]): Promise<unknown> {
  const cells: unknown[][] = [];
  try {
    for (const { sql, params } of statements) {
      const result = await execute(sql, params.map((own) => (typeof own === "string" ? own : Buffer.from(own.hex, "hex"))));
      const rows = (sql.includes(" AS _seedbed") ? result : []) as Row[];
      if (!Array.isArray(rows)) throw new Error("the function that runs statements must return an array of rows");
      cells.push(rows.map(({ _seedbed, ...row }) => (kept.push(row), _seedbed)));
    }
    return { rows: cells };
  } catch (error) {
    // A query builder puts the statement into its own message, and the database's words into the cause.
    const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
    return { rows: cells, error: cause instanceof Error ? cause.message : String(cause) };
  }
}

function assemble<R>(tree: Tree<R>, rowOf: (row: R) => Row | undefined): Row {
  const children = tree.children.map(([name, rows]) => [name, rows.map((child) => assemble(child, rowOf))]);
  return { ...rowOf(tree.row), ...Object.fromEntries(children) };
}
