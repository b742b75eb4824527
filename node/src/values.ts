// JavaScript's values to the protocol's, and back.

/**
 * A function is called with the row's number, and may return a promise. `isLocal` says that the driver reads a column
 * without a zone as local time, so a Date must be written so too.
 */
export async function encode(value: unknown, number: number, isLocal = false): Promise<unknown> {
  if (typeof value === "function") return encode(await value(number), number, isLocal);
  // JSON would turn NaN into null.
  if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))) return String(value);
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Uint8Array) return `\\x${Buffer.from(value).toString("hex")}`;
  if (value instanceof Date && isLocal && !Number.isNaN(value.getTime())) return inLocalTime(value);
  if ("toJSON" in value && typeof value.toJSON === "function") return value.toJSON() ?? String(value);
  const entries: [string, unknown][] = [];
  for (const [name, own] of Object.entries(value)) entries.push([name, await encode(own, number, isLocal)]);
  return Array.isArray(value) ? entries.map(([, own]) => own) : Object.fromEntries(entries);
}

function inLocalTime(moment: Date): string {
  const offset = -moment.getTimezoneOffset() * 60_000;
  const zone = new Date(Math.abs(offset)).toISOString().slice(11, 16);
  return new Date(moment.getTime() + offset).toISOString().replace("Z", `${offset < 0 ? "-" : "+"}${zone}`);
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
