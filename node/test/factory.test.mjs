// The installed package with each real driver, on the servers that tests/run.sh starts.

import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import Database from "better-sqlite3";
import mysql from "mysql2/promise";
import pg from "pg";
import { Factory, SeedbedError, seed } from "seedbed";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";

const HELP_DESK = readFileSync(new URL("../../fixtures/factory.sql", import.meta.url), "utf8");
const folder = mkdtempSync(join(tmpdir(), "seedbed-"));
afterAll(() => rmSync(folder, { recursive: true }));

async function onServer(server, connect) {
  const [name, admin, url] = [`node_${randomUUID().slice(0, 8)}`, await connect(server), new URL(server)];
  await admin.query(`CREATE DATABASE ${name}`);
  await admin.end();
  url.pathname = name;
  const connection = await connect(url.href);
  onTestFinished(() => connection.end());
  return { url: url.href, connection };
}

const drivers = {
  async pg(sql = HELP_DESK) {
    const { url, connection } = await onServer(process.env.SEEDBED_TEST_POSTGRES, async (url) => {
      const client = new pg.Client(url);
      await client.connect();
      return client;
    });
    await connection.query(sql.replaceAll("SURROGATE", "serial PRIMARY KEY"));
    return { url, connection, run: async (sql) => (await connection.query(sql)).rows };
  },
  async mysql2() {
    const connect = (uri) => mysql.createConnection({ uri, multipleStatements: true });
    const { url, connection } = await onServer(process.env.SEEDBED_TEST_MYSQL, connect);
    await connection.query(HELP_DESK.replaceAll("SURROGATE", "int AUTO_INCREMENT PRIMARY KEY"));
    return { url, connection, run: async (sql) => (await connection.query(sql))[0] };
  },
  async "mysql2 with callbacks"() {
    const database = await drivers.mysql2();
    return { ...database, connection: database.connection.connection };
  },
  async "better-sqlite3"() {
    const connection = new Database(join(folder, randomUUID()));
    connection.exec(HELP_DESK.replaceAll("SURROGATE", "integer PRIMARY KEY"));
    const run = (sql) => (sql.startsWith("SELECT") ? connection.prepare(sql).all() : connection.exec(sql));
    return { url: connection.name, connection, run };
  },
  async "a function"() {
    const database = await drivers.pg();
    return { ...database, connection: async (sql, params) => (await database.connection.query(sql, params)).rows };
  },
};

describe.each(Object.keys(drivers))("%s", (driver) => {
  test.each([true, false])("in a transaction: %s", { timeout: 30_000 }, async (isInTransaction) => {
    const { url, connection, run } = await drivers[driver]();
    const count = async (table) => Number((await run(`SELECT count(*) AS n FROM ${table}`))[0].n);
    const factory = await Factory.open(url);
    if (isInTransaction) await run("BEGIN");

    const user = await factory.make(connection, "users", { email: "100%'s@example.com", city: undefined });
    const ticket = await factory.make(connection, "tickets", { reporter_id: user.id, status: "closed", charges: 2 });
    expect(ticket).toMatchObject({ team_id: user.team_id, charges: [{ line_number: 1 }, { line_number: 2 }] });
    expect(ticket).not.toHaveProperty("_seedbed");
    await expect(factory.make(connection, "tickets", { status: "lost" })).rejects.toThrow(/status/);
    await expect(factory.make(connection, "users", { email: user.email })).rejects.toThrow(SeedbedError);
    await Promise.all([1, 2].map(() => factory.make(connection, "projects", { team_id: user.team_id })));
    expect([await count("teams"), await count("projects")]).toEqual([1, 3]);

    if (isInTransaction) await run("ROLLBACK");
    expect(await count("teams")).toBe(isInTransaction ? 0 : 1);
    await factory.close();
  });
});

test("values go and come in JavaScript's own types, and a function is called for each row", async () => {
  const { url, connection } = await drivers.pg("CREATE TABLE t (n int, big bigint, at timestamptz, blob bytea, data jsonb)");
  const factory = await Factory.open(url, { seed: 1 });
  const values = { big: 2n ** 62n + 1n, at: new Date(86_400_123), blob: Buffer.from([0, 255]), data: { a: [1, null] } };
  const rows = await factory.makeMany(connection, "t", 2, { ...values, n: async (number) => number * 10 });
  expect(rows).toEqual([10, 20].map((n) => ({ ...values, n, big: "4611686018427387905" })));
  expect(await factory.build("t", values)).toMatchObject(values);
  await expect(factory.make(new pg.Pool(), "t")).rejects.toThrow(/not a pool/);
  await factory.close();
  await expect(factory.make(connection, "t")).rejects.toThrow(/closed/);
});

test("seed takes the command's options, and a factory that is left open lets the program end", async () => {
  const { url } = await drivers["better-sqlite3"]();
  const summary = await seed(url, { rows: [5, { users: 9 }], only: "users", keepGoing: true });
  expect(summary.tables.find((table) => table.name === "users").rows).toBe(9);
  await expect(seed(url, { rowz: 1 })).rejects.toThrow(/--rowz/);
  await expect(Factory.open(join(folder, "absent.db"))).rejects.toThrow(/no such file/);

  const script = 'require("seedbed").Factory.open(process.argv[1]).then((f) => f.build("users")).then(console.log)';
  expect(execFileSync("node", ["-e", script, url], { timeout: 20_000 }).toString()).toContain("email");
});

test("a Date comes back as it was given, outside UTC too", async () => {
  const zone = process.env.TZ ?? "UTC";
  process.env.TZ = "Europe/Vienna";
  onTestFinished(() => void (process.env.TZ = zone));
  const { url, connection } = await drivers.pg("CREATE TABLE days (day date, clock timestamp, instant timestamptz)");
  const factory = await Factory.open(url);
  const first = await factory.make(connection, "days", { day: "2020-01-15", clock: "2020-01-15 10:00", instant: new Date(0) });
  expect(await factory.make(connection, "days", first)).toEqual({ ...first, instant: new Date(0) });
  await expect(factory.make((sql, params) => connection.query(sql, params), "days")).rejects.toThrow("array of rows");
  await expect(factory.make({ query: {}, execute() {} }, "days")).rejects.toThrow(TypeError);
  await factory.close();
});
