// Bundles the page scripts into bundle.js, which is committed so that building ibni needs no Node.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";

const bundle = join(import.meta.dirname, "bundle.js");
const [{ text }] = buildSync({
  entryPoints: [join(import.meta.dirname, "src/index.ts")],
  banner: { js: "// Generated from src/ by `npm run build`." },
  bundle: true,
  minify: true,
  lineLimit: 200,
  target: "es2022",
  write: false,
}).outputFiles;

if (!process.argv.includes("--check")) {
  writeFileSync(bundle, text);
} else if (readFileSync(bundle, "utf8") !== text) {
  console.error(`${bundle} is older than its source: run \`npm run build\`.`);
  process.exitCode = 1;
}
