#!/usr/bin/env node
import { spawn } from "node:child_process";

import { findBinary } from "./command";

const child = spawn(findBinary(), process.argv.slice(2), { stdio: "inherit" });
// The terminal sends Ctrl-C to the command too, which then cleans up after itself.
process.on("SIGINT", () => undefined);
process.on("SIGTERM", () => child.kill("SIGTERM"));
child.on("exit", (status) => process.exit(status ?? 1));
