// JavaScript's values to the protocol's, and back.

/** A function is called with the row's number, and may return a promise. */
export async function encode(value: unknown, number: number): Promise<unknown> {
  if (typeof value === "function") return encode(await value(number), number);
  // JSON would turn NaN into null.
  if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))) return String(value);
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Uint8Array) return `\\x${Buffer.from(value).toString("hex")}`;
  if ("toJSON" in value && typeof value.toJSON === "function") return value.toJSON() ?? String(value);
  const entries: [string, unknown][] = [];
  for (const [name, own] of Object.entries(value)) entries.push([name, await encode(own, number)]);
  return Array.isArray(value) ? entries.map(([, own]) => own) : Object.fromEntries(entries);
}

export function decode(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(decode);
  if (typeof value !== "object" || value === null) return value;
  const [kind, own] = Object.entries(value)[0] as [string, string];
  if (kind === "integer") return BigInt(own);
  if (kind === "bytes") return Buffer.from(own, "hex");
  if (kind === "timestamp") return new Date(own.endsWith("+00:00") ? own : `${own}Z`);
  return kind === "seconds" ? `${own} seconds` : own;
}
