// Lays out the two npm packages: `node packaging/npm.mjs BINARY FOLDER`.
//
// The main one depends only on this platform's binary, unless SEEDBED_PLATFORMS lists those of a release. Installing a
// local build then never asks the registry for a name that is not ours.

import { chmodSync, copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";

const [binary, folder] = process.argv.slice(2);
const version = readFileSync("Cargo.toml", "utf8").match(/^version = "(.+)"/m)[1];
const platform = `${process.platform}-${process.arch}`;
const main = JSON.parse(readFileSync("node/package.json", "utf8"));

function write(name, manifest, files) {
  mkdirSync(join(folder, name), { recursive: true });
  writeFileSync(join(folder, name, "package.json"), `${JSON.stringify({ ...manifest, version }, null, 2)}\n`);
  for (const file of files) copyFileSync(file, join(folder, name, basename(file)));
}

const platforms = process.env.SEEDBED_PLATFORMS?.split(" ") ?? [platform];
const optionalDependencies = Object.fromEntries(platforms.map((own) => [`@seedbed/${own}`, version]));
write("seedbed", { ...main, optionalDependencies }, ["README.md", "LICENSE"]);

const own = {
  name: `@seedbed/${platform}`,
  description: `The seedbed binary for ${platform}. Install seedbed instead.`,
  license: main.license,
  os: [process.platform],
  cpu: [process.arch],
  preferUnplugged: true,
};
chmodSync(binary, 0o755);
write(platform, own, [binary, "LICENSE", "data/english-words.LICENSE"]);
