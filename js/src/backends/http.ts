/** The served page's backend. The server owns the graph: the one of its files, or one made from pasted text. */
import type { Carried, Excerpt, Freshness, Hits, Slice, View, Wanted } from "../generated/wire";
import { EVERYTHING } from "../view";
import type { Backend } from "./backend";
import { offlineBackend } from "./offline";

/** What `server/viewer.py` says of a graph. */
interface State {
  slice: Slice;
  /** The targets that the graph no longer has. */
  gone: string[];
  version: number;
  problem: string | null;
  pasted: string | null;
}

export interface ServedData extends State {
  view: View;
}

export interface HttpBackend extends Backend {
  /** Draw some named texts in place of the server's files. */
  paste(texts: [name: string, text: string][]): Promise<void>;
  /** The key of the pasted graph on show, if it is one. */
  pasted(): string | null;
  showFiles(): Promise<void>;
}

const POLL_MS = 1000;
const SILENT = "The server does not answer.";

async function post<T>(kind: string, body: object): Promise<T> {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`view/${kind}`, request).catch(() => Promise.reject(new Error(SILENT)));
  const answer = await response.json().catch(() => ({ detail: SILENT }));
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

export function httpBackend(data: ServedData): HttpBackend {
  const local = offlineBackend(data);
  let state: State = data;
  let wanted: Partial<Wanted> = {};
  let silent = false;
  let searches = 0;
  let covers = 0;
  /** Counts the changes of graph, so that a late answer about an earlier one is dropped. */
  let epoch = 0;

  const ask = <T>(kind: string, body: object = {}) => post<T>(kind, { pasted: state.pasted, ...body });

  function open(next: State): void {
    [state, wanted] = [next, {}];
    epoch++;
    local.replace(next.slice, EVERYTHING);
  }

  async function refresh(): Promise<void> {
    const { selected, focus } = local.view();
    const [turn, asked] = [++covers, epoch];
    const next = await ask<State>("state", { targets: [selected, focus].filter(Boolean), wanted });
    if (turn !== covers || asked !== epoch) return;
    state = next;
    const lost = (["focus", "selected"] as const).filter((key) => next.gone.includes(local.view()[key] ?? ""));
    local.replace(next.slice, Object.fromEntries(lost.map((key) => [key, null])));
  }

  async function follow(): Promise<void> {
    if (!document.hidden && !state.pasted) {
      const before = silent;
      try {
        // A server that was started again counts its versions anew.
        if ((await ask<number>("version")) !== state.version || silent) await refresh();
        silent = false;
      } catch {
        silent = true;
      }
      if (silent !== before) local.update({});
    }
    setTimeout(follow, POLL_MS);
  }

  async function paste(texts: [string, string][]): Promise<void> {
    open(await post<State>("paste", { texts }));
  }

  setTimeout(follow, POLL_MS);
  return {
    slice: local.slice,
    view: local.view,
    update: local.update,
    subscribe: local.subscribe,
    async search(text) {
      const turn = ++searches;
      const hits = await ask<Hits>("search", { text });
      return turn === searches ? hits : null;
    },
    cover(next) {
      wanted = next;
      return refresh();
    },
    tagged: (text) => ask<Carried[]>("tagged", { text }),
    code: (place) => ask<Excerpt>("code", { place }),
    figure: (view) => ask<string>("figure", { view }),
    freshness: () => ask<Freshness[]>("freshness"),
    load: async (files) =>
      paste(await Promise.all(files.map(async (file): Promise<[string, string]> => [file.name, await file.text()]))),
    notice() {
      if (state.pasted) return null;
      if (silent) return `${SILENT} This is the graph as it last was.`;
      if (!state.problem || !state.slice.outline.nodes.length) return null;
      return `The latest change could not be loaded, so this is the graph before it. ${state.problem}`;
    },
    paste,
    pasted: () => state.pasted,
    showFiles: async () => open(await post<State>("state", {})),
  };
}
