/** What any page that `export/html.py` makes does around its backend. */
import type { Backend } from "../backends/backend";
import { mount } from "../mount";
import { EXPORTS } from "./menu";

export function pageData<T>(): T {
  return JSON.parse(document.getElementById("lineage-data")?.textContent ?? "null");
}

export function showPage(backend: Backend): () => void {
  return mount(document.body, backend, { exports: EXPORTS, page: true });
}
