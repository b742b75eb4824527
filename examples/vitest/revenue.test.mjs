// An application's test with seedbed's factory. In examples/, run `npx vitest run`.

import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import Database from "better-sqlite3";
import { Factory } from "seedbed";
import { afterAll, afterEach, beforeEach, expect, test } from "vitest";

// The code under test.
function revenue(db, city) {
  const query = `SELECT coalesce(sum(total), 0) FROM orders JOIN customers ON customers.id = customer_id
                 WHERE city = ? AND status = 'shipped'`;
  return db.prepare(query).pluck().get(city);
}

// Stands for your migrations.
const folder = mkdtempSync(join(tmpdir(), "shop-"));
const db = new Database(join(folder, "shop.db"));
db.exec(readFileSync(new URL("../shop.sql", import.meta.url), "utf8"));

const factory = await Factory.open(db.name);

beforeEach(() => void db.exec("BEGIN"));
afterEach(() => void db.exec("ROLLBACK"));
afterAll(async () => {
  await factory.close();
  rmSync(folder, { recursive: true });
});

test("revenue counts a city's shipped orders", async () => {
  const order = await factory.make(db, "orders", { status: "shipped", customer_id: { city: "Graz" }, order_items: 3 });
  await factory.make(db, "orders", { status: "cancelled", customer_id: order.customer_id, order_items: 1 });

  const lines = order.order_items.reduce((sum, item) => sum + item.quantity * item.price, 0);
  expect(revenue(db, "Graz")).toBeCloseTo(lines);
});

test("the last test's rows are gone", () => {
  expect(revenue(db, "Graz")).toBe(0);
});
