#!/usr/bin/env node
// Prints a profile for what a Prisma schema knows and the database does not.

import { existsSync, readFileSync, readdirSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";

interface Field {
  name: string;
  dbName?: string | null;
  kind: string;
  type: string;
  isList: boolean;
  isUpdatedAt?: boolean;
  default?: { name?: string; args?: unknown[] };
  isId?: boolean;
  relationName?: string;
  relationFromFields?: string[];
  relationToFields?: string[];
}

interface Model {
  name: string;
  dbName: string | null;
  schema?: string | null;
  fields: Field[];
}

interface Datamodel {
  models: Model[];
  enums: { name: string; values: { name: string; dbName: string | null }[] }[];
}

const USAGE = "Usage: seedbed-prisma [SCHEMA_FILE_OR_FOLDER] > seedbed.toml";
const text = JSON.stringify;
const stored = (own: { name: string; dbName?: string | null }): string => own.dbName ?? own.name;
const table = (model: Model): string => (model.schema ? `${model.schema}.` : "") + stored(model);

/** The ids that Prisma's client makes, by their function and its argument. */
function generator({ name, args = [] }: NonNullable<Field["default"]>): string | undefined {
  if (name === "uuid" || name?.startsWith("uuid(")) return 'item = "uuid"';
  const pattern = {
    cuid: args[0] === 2 ? "[a-z][a-z0-9]{23}" : "c[a-z0-9]{24}",
    nanoid: `[A-Za-z0-9_-]{${Number(args[0] ?? 21)}}`,
    ulid: "01[0-9A-HJKMNP-TV-Z]{24}",
  }[name ?? ""];
  return pattern && `pattern = ${text(pattern)}`;
}

function lines(model: Model, { models, enums }: Datamodel): string[] {
  const settings = new Map<string, string>();
  const column = (own: Model, name: string | undefined) => stored(own.fields.find((field) => field.name === name) as Field);
  for (const field of model.fields.filter((own) => !own.isList)) {
    const values = field.kind === "enum" && enums.find((own) => own.name === field.type)?.values.map(stored);
    const own = values ? `values = ${text(values)}` : field.default && generator(field.default);
    if (own) settings.set(stored(field), own);
  }
  for (const { relationFromFields: from, relationToFields: to, type } of model.fields) {
    const parent = models.find((own) => own.name === type);
    if (parent && from?.length === 1) {
      settings.set(column(model, from[0]), `references = ${text(`${table(parent)}.${column(parent, to?.[0])}`)}`);
    }
  }
  const columns = [...settings].map(([name, own]) => `columns.${text(name)} = { ${own} }`);
  return columns.length > 0 ? ["", `[tables.${text(table(model))}]`, ...columns] : [];
}

/** Prisma keeps a relation of two lists in a table of its own, whose column A is for the model that is first by name. */
function junctions({ models }: Datamodel): string[] {
  const ends = new Map<string, Model[]>();
  for (const model of [...models].sort((left, right) => (left.name < right.name ? -1 : 1))) {
    for (const { relationName, isList } of model.fields) {
      if (relationName && isList) ends.set(relationName, [...(ends.get(relationName) ?? []), model]);
    }
  }
  const key = (model: Model) => text(`${table(model)}.${stored(model.fields.find((own) => own.isId) as Field)}`);
  const columns = (pair: Model[]) => pair.map((model, place) => `columns.${"AB"[place]} = { references = ${key(model)} }`);
  return [...ends].flatMap(([name, pair]) => (pair.length === 2 ? ["", `[tables.${text(`_${name}`)}]`, ...columns(pair)] : []));
}

function schemaFiles(path: string): [string, string][] {
  if (!statSync(path).isDirectory()) return [[path, readFileSync(path, "utf8")]];
  const names = readdirSync(path, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".prisma"));
  return names.sort().flatMap((name) => schemaFiles(join(path, name)));
}

/** The project's own, since each release of Prisma reads a slightly different language. */
function parser(): { getDMMF(options: { datamodel: [string, string][] }): Promise<{ datamodel: Datamodel }> } {
  try {
    return createRequire(resolve("package.json"))("@prisma/internals");
  } catch {
    throw new Error("Prisma's parser is missing. Install @prisma/internals, in the same version as prisma");
  }
}

async function main([path = ["prisma", "schema.prisma"].find(existsSync), ...more]: string[]): Promise<void> {
  if (path === "--help" || path === "-h") return console.log(USAGE);
  const files = path === undefined || more.length > 0 ? [] : schemaFiles(path);
  if (files.length === 0) throw new Error(`no Prisma schema was found. ${USAGE}`);
  const { datamodel } = await parser().getDMMF({ datamodel: files });
  const heading = ["# What the Prisma schema knows and the database does not.", "version = 1"];
  console.log([...heading, ...datamodel.models.flatMap((model) => lines(model, datamodel)), ...junctions(datamodel)].join("\n"));
}

main(process.argv.slice(2)).catch((error: Error) => {
  console.error(`error: ${error.message}`);
  process.exitCode = 2;
});
