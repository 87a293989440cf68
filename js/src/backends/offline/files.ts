/** Files that a reader picks or drops. One wrong file refuses them all, so that the graph on screen stays. */
import type { WireWarning } from "../../generated/wire";
import { place } from "../../panels/parts";
import { isFragment, readFragment, type Unit } from "./fragment";

/** In the order of their names, as Python reads a folder. */
export async function readFiles(files: File[]): Promise<Unit[]> {
  const sorted = [...files].sort((a, b) => Number(a.name > b.name) - Number(a.name < b.name));
  const results = await Promise.allSettled(sorted.map(readFile));
  const faults = results.flatMap((result, at) =>
    result.status === "rejected" ? `${sorted[at]?.name} ${result.reason.message}.` : [],
  );
  if (faults.length) throw new Error(`${faults.slice(0, 5).join(" ")} Nothing was loaded. Choose *-graph.json files.`);
  const units = results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
  if (units.every(isBare))
    throw new Error(`Found no node in ${sorted.map((it) => it.name).join(", ")}. Nothing was loaded.`);
  return units;
}

const isBare = (unit: Unit) => !unit.declarations.length && !unit.links.length;
const skipped = (unit: Unit) => unit.warnings.filter(({ code }) => /^fragment-(bad|invalid)/.test(code));

/** The line that tells of the entries which could not be read. */
export function skippedIn(units: Unit[]): string | null {
  const all = units.flatMap((unit) => skipped(unit).map(({ message }) => ({ file: unit.source.file, message })));
  return notAllRead(all);
}

export function notAllRead([first, ...more]: Omit<WireWarning, "code">[]): string | null {
  if (!first) return null;
  const where = place(first.file?.startsWith("<") ? null : first.file, first.line);
  return `Not all could be read${where && ` (${where})`}: ${first.message}${more.length ? ` And ${more.length} more.` : ""}`;
}

async function readFile(file: File): Promise<Unit> {
  const buffer = await file.arrayBuffer().catch(() => Promise.reject(new Error("could not be opened")));
  const text = decoded(new Uint8Array(buffer));
  if (!text.trim()) throw new Error("is empty");
  let document: unknown;
  try {
    document = JSON.parse(text);
  } catch (error) {
    const place = String(error).match(/line \d+ column \d+/);
    throw new Error(`is not valid JSON${place ? ` at ${place}` : ""}`);
  }
  if (!isFragment(document)) throw new Error("is not a graph fragment with `nodes` and `edges`");
  const unit = readFragment(document, file.name);
  const [fault] = skipped(unit);
  if (fault && isBare(unit))
    throw new Error(`is without a node or edge that can be read: ${fault.message.slice(0, -1)}`);
  return unit;
}

/** PowerShell writes UTF-16 or the Windows code page unless it is told otherwise. */
export function decoded(bytes: Uint8Array): string {
  const label = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
  try {
    return new TextDecoder(label, { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}
