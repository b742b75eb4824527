import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["target", "dist", "node/dist", "src"] },
  js.configs.recommended,
  ...typescript.configs.strict,
  { languageOptions: { globals: globals.node } },
];
