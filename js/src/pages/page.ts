/** What a page asks of its backend, beside what the app does. */
import type { Backend } from "../backends/backend";
import type { View } from "../generated/wire";

export interface PageBackend extends Backend {
  /** The key of the graph on show if the reader pasted or loaded it, and null for the page's own. */
  brought(): string | null;
  /** Turn to a graph and a view. Gives the names in the view that the graph lacks, which are then left out. */
  visit(brought: string | null, view: View): Promise<string[]>;
}

export const TARGETS = ["focus", "selected"] as const;

/** The JSON that `export/html.py` put in the page. */
export const pageText = () => document.getElementById("lineage-data")?.textContent ?? "null";
