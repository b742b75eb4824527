// One way to run a statement on each kind of connection.

/** Its values are of whatever types the driver gives. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type Row = Record<string, any>;

export type Parameter = string | Uint8Array;

/**
 * A client of pg, a connection of mysql2, a database of better-sqlite3, or a function that runs one statement and
 * returns its rows.
 */
export type Connection =
  | ((sql: string, params: Parameter[]) => unknown)
  | { query: (...given: never[]) => unknown }
  | { prepare: (...given: never[]) => unknown };

export type Execute = (sql: string, params: Parameter[]) => Promise<unknown>;

interface Sqlite {
  pragma: unknown;
  prepare(sql: string): { reader: boolean; all(params: Parameter[]): unknown; run(params: Parameter[]): unknown };
}

interface MySql {
  query(sql: string): Promise<[unknown]>;
  execute(sql: string, params: Parameter[]): Promise<[unknown]>;
  promise?(): MySql;
}

interface Postgres {
  query(sql: string, params: Parameter[]): Promise<{ rows: unknown }>;
}

export function adapt(connection: Connection): Execute {
  if (typeof connection === "function") {
    return async (sql, params) => connection(sql, params);
  }
  const { query, pragma } = (connection ?? {}) as { query?: unknown; pragma?: unknown };
  if (typeof query !== "function" && typeof pragma !== "function") {
    throw new TypeError("expected a connection of pg, mysql2 or better-sqlite3, or a function (sql, params) => rows");
  }
  // Each of a pool's statements may go to another connection, where the last one's key is not known.
  if ("getConnection" in connection || "totalCount" in connection) {
    throw new TypeError("a factory needs one connection, not a pool. Take one from the pool");
  }
  if ("pragma" in connection) {
    return async (sql, params) => {
      const statement = (connection as unknown as Sqlite).prepare(sql);
      return statement.reader ? statement.all(params) : statement.run(params);
    };
  }
  if ("execute" in connection) {
    const mysql = (connection as unknown as MySql).promise?.() ?? (connection as unknown as MySql);
    // MySQL cannot prepare every statement, and one without parameters need not be.
    return async (sql, params) => (await (params.length > 0 ? mysql.execute(sql, params) : mysql.query(sql)))[0];
  }
  return async (sql, params) => (await (connection as unknown as Postgres).query(sql, params)).rows;
}

/** pg and mysql2 take a time without a zone to be local. SQLite's drivers and the ORMs take it to be in UTC. */
export function usesLocalTime(connection: Connection): boolean {
  if (typeof connection === "function" || "pragma" in connection) return false;
  return ((connection as { config?: { timezone?: string } }).config?.timezone ?? "local") === "local";
}
