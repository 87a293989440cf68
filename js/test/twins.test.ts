/** What exists in both languages answers the cases that `tests/export/record.py` recorded from Python. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { readFragment } from "../src/backends/offline/fragment";
import type { Json } from "../src/backends/offline/fragment_format";
import { link } from "../src/backends/offline/link";
import type { Slice } from "../src/generated/wire";

const recorded = <T>(name: string) =>
  Object.entries<T>(JSON.parse(readFileSync(`../tests/export/cases/${name}.json`, "utf8")));

/** Python leaves out a field that has its default. */
function bare(slice: Slice): unknown {
  const isDefault = (key: string, value: unknown) =>
    key === "declared" ? value : value === "position" || !value || JSON.stringify(value).match(/^(\[]|\{})$/);
  return JSON.parse(
    JSON.stringify(slice, function (key, value) {
      return !Array.isArray(this) && isDefault(key, value) ? undefined : value;
    }),
  );
}

for (const [name, { files, slice }] of recorded<{ files: Record<string, Json>; slice: Slice }>("unions")) {
  test(`fragments unite as in Python: ${name}`, () => {
    const units = Object.entries(files).map(([file, document]) => readFragment(document, file));
    assert.deepEqual(bare(link(units)), bare(slice));
  });
}
