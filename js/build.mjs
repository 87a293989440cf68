// Bundle each entry into the Python package. `--check` compares instead of writing; `--watch` rebuilds on change.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import * as esbuild from "esbuild";

const HERE = fileURLToPath(new URL(".", import.meta.url));
const STATIC = join(HERE, "../src/lineage_widget/widget/static");
const NOTICES = "THIRD-PARTY-NOTICES.txt";
// anywidget imports a module; a standalone page must be one classic script.
const ENTRIES = [
  { name: "widget", format: "esm", limit: 220_000 },
  { name: "page", format: "iife", limit: 245_000 },
  { name: "served", format: "iife", limit: 245_000 },
];

/** Styles go into a shadow root, so they are imported as minified text. */
const cssText = {
  name: "css-text",
  setup(build) {
    build.onLoad({ filter: /\.css$/ }, async ({ path }) => {
      const { code } = await esbuild.transform(readFileSync(path, "utf8"), { loader: "css", minify: true });
      return { contents: code, loader: "text" };
    });
  },
};

/** The libraries that have code in a bundle, each with its licence. */
function librariesIn(inputs) {
  const folders = Object.entries(inputs)
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0)
    .map(([path]) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0]);
  return [...new Set(folders.filter(Boolean))].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(HERE, folder, "package.json"), "utf8"));
    const file = readdirSync(join(HERE, folder)).find((it) => /^licen[cs]e/i.test(it));
    return { title: `${name} ${version} (${license})`, text: readFileSync(join(HERE, folder, file), "utf8").trim() };
  });
}

/** A bundle travels alone in saved pages and notebooks. Libraries under the same terms share one copy of them. */
function comment(libraries) {
  const holders = new Map();
  for (const { title, text } of libraries) {
    const copyright = text.match(/^Copyright.*/gm) ?? [];
    const terms = text
      .replace(/^Copyright.*/gm, "")
      .replace(/\s+/g, " ")
      .trim();
    holders.set(terms, [...(holders.get(terms) ?? []), `${title}: ${copyright.join("; ")}`]);
  }
  const sections = [...holders].map(([terms, names]) => `${names.join("\n")}\n${terms.replaceAll("*/", "* /")}`);
  return `/*! Bundled libraries\n\n${sections.join("\n\n")}\n*/\n`;
}

function put(file, text) {
  const path = join(STATIC, file);
  if (!process.argv.includes("--check")) writeFileSync(path, text);
  else if (!existsSync(path) || readFileSync(path, "utf8").replaceAll("\r\n", "\n") !== text) {
    console.error(`static/${file} differs from a rebuild. Run "npm run build" in js/ and commit it.`);
    process.exitCode = 1;
  }
}

const bundled = new Map();

function finish(name, limit, { outputFiles, metafile }) {
  bundled.set(name, librariesIn(Object.values(metafile.outputs)[0].inputs));
  const text = outputFiles[0].text + comment(bundled.get(name));
  const size = Buffer.byteLength(text);
  put(`${name}.js`, text);
  console.log(`static/${name}.js: ${(size / 1000).toFixed(1)} KB`);
  if (size > limit) {
    console.error(`static/${name}.js is over ${limit / 1000} KB.`);
    process.exitCode = 1;
  }
  if (bundled.size < ENTRIES.length) return;
  const sections = new Set([...bundled.values()].flat().map((it) => `== ${it.title} ==\n\n${it.text}\n`));
  put(NOTICES, ["The scripts in this folder hold code from these libraries.\n", ...[...sections].sort()].join("\n"));
}

for (const { name, format, limit } of ENTRIES) {
  const write = {
    name: "write",
    setup: (build) => build.onEnd((result) => (result.errors.length ? undefined : finish(name, limit, result))),
  };
  const options = {
    absWorkingDir: HERE,
    entryPoints: [`src/${name}.ts`],
    outfile: `${name}.js`,
    format,
    target: "es2022",
    bundle: true,
    minify: true,
    metafile: true,
    write: false,
    legalComments: "none",
    alias: { "d3-transition": "./src/canvas/no-transitions.ts", "d3-interpolate": "./src/canvas/no-transitions.ts" },
    plugins: [cssText, write],
  };
  if (process.argv.includes("--watch")) await (await esbuild.context(options)).watch();
  else await esbuild.build(options);
}
