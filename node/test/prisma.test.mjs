import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import Database from "better-sqlite3";
import { seed } from "seedbed";
import { afterAll, expect, test } from "vitest";

const folder = mkdtempSync(join(tmpdir(), "seedbed-"));
afterAll(() => rmSync(folder, { recursive: true }));
const printProfile = (path) => spawnSync("node_modules/.bin/seedbed-prisma", [path], { encoding: "utf8" });

const SCHEMA = `
datasource db {
  provider     = "sqlite"
  relationMode = "prisma"
}
enum Plan {
  FREE
  PAID @map("paid")
}
model Team {
  id      String   @id @default(cuid())
  plan    Plan
  members Member[]
  guests  Member[] @relation("Visits")
  @@map("teams")
}
model Member {
  id    String @id @default(nanoid(12))
  token String @default(uuid())
  owner String @map("belongs_to")
  team  Team   @relation(fields: [owner], references: [id])
  visits Team[] @relation("Visits")
}`;

test("a Prisma schema's enums, ids and relations reach the rows", async () => {
  const [profile, database] = [join(folder, "seedbed.toml"), new Database(join(folder, "dev.db"))];
  writeFileSync(join(folder, "schema.prisma"), SCHEMA);
  writeFileSync(profile, printProfile(folder).stdout);
  database.exec(`CREATE TABLE teams (id TEXT NOT NULL PRIMARY KEY, plan TEXT NOT NULL);
    CREATE TABLE "Member" (id TEXT NOT NULL PRIMARY KEY, token TEXT NOT NULL, belongs_to TEXT NOT NULL);
    CREATE TABLE _Visits (A TEXT NOT NULL, B TEXT NOT NULL)`);
  await seed(database.name, { rows: 20, profile });
  const rows = database.prepare("SELECT m.*, plan FROM Member m JOIN teams t ON t.id = belongs_to").all();
  expect(rows).toHaveLength(20);
  expect(database.prepare("SELECT 1 FROM _Visits JOIN Member m ON m.id = A JOIN teams t ON t.id = B").all()).toHaveLength(20);
  for (const row of rows) expect(Object.values(row).join(" ")).toMatch(/^[\w-]{12} [\da-f-]{36} c\w{24} (FREE|paid)$/);
}, 30_000);

test("a schema that cannot be read is an error", () => {
  writeFileSync(join(folder, "broken"), "model {");
  expect(printProfile(join(folder, "broken"))).toMatchObject({ status: 2, stdout: "" });
  expect(printProfile(join(folder, "missing")).stderr).toContain("no such file");
}, 30_000);
