import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: ["target", "**/bundle.js"] },
  js.configs.recommended,
  { files: ["**/*.ts"], extends: typescript.configs.recommended },
  // Stripping terminal colours needs control characters, and a rest pattern names what it leaves out.
  { rules: { "no-control-regex": "off" } },
  { files: ["**/*.{js,mjs,cjs}"], rules: { "no-unused-vars": ["error", { ignoreRestSiblings: true }] } },
  { languageOptions: { globals: { ...globals.browser, ...globals.node } } },
);
