/** What was read, how fresh it is, and what could not be read. */
import type { Freshness } from "../generated/wire";
import { counted, number } from "../layout/text";
import type { AppState } from "../state";
import { At } from "./gaps";
import { capital } from "./menu";
import { breakable, List, place, Sheet } from "./parts";

type Status = Freshness["status"];

/** Only fragments can go stale: every other input was read just now. */
export function overallVerdict({ graph, freshness }: AppState): Status | null {
  if (!freshness.length) return null;
  if (freshness.some((it) => it.status === "STALE")) return "STALE";
  const fragments = graph.slice.outline.sources?.filter((source) => source.format === "fragment") ?? [];
  return freshness.filter((it) => it.status === "FRESH").length < fragments.length ? "UNKNOWN" : "FRESH";
}

export const Verdict = ({ status }: { status: Status }) => (
  <span class={`verdict ${status.toLowerCase()}`}>{capital(status.toLowerCase())}</span>
);

const rest = (shown: number, count: number, call: string) =>
  count > shown && <p class="muted">{`These are the first ${number(shown)}. lineage.${call}() lists all.`}</p>;

export function Sources({ app }: { app: AppState }) {
  const { sources = [], source_count: count = 0 } = app.graph.slice.outline;
  return (
    <Sheet title="Sources" beside={counted(count, "file")} close={() => app.setPanel(null)}>
      {!count && <p class="muted">No file was read.</p>}
      <List items={sources}>
        {({ file, format, dialect, nodes = 0, edges = 0, warnings, producer, generated_at: at, commit }) => {
          const verdict = app.freshness.find((it) => it.file === file);
          const counts = [counted(nodes, "node"), counted(edges, "edge"), warnings && counted(warnings, "warning")];
          const stamp = [
            producer && `by ${producer}`,
            at && `at ${at.replace(/T(\d\d:\d\d)[\d:.]*Z$/, " $1 UTC")}`,
            commit && `from commit ${commit}`,
          ].filter(Boolean);
          return (
            <div class="hop">
              <div class="line">
                <span class="strong">{breakable(file)}</span>
                {format === "fragment" && <Verdict status={verdict?.status ?? "UNKNOWN"} />}
              </div>
              <p class="place">
                {[dialect ? `${format} (${dialect})` : format, ...counts].filter(Boolean).join(" · ")}
              </p>
              {stamp.length > 0 && <p class="place">Written {stamp.join(" ")}</p>}
              {format === "fragment" && (
                <p class="place">
                  {verdict?.reason ?? "lineage.status(folder) checks it against the folder that it was made from."}
                </p>
              )}
              {verdict?.changed?.length ? <code>{verdict.changed.join("\n")}</code> : null}
            </div>
          );
        }}
      </List>
      {rest(sources.length, count, "sources")}
    </Sheet>
  );
}

export function Warnings({ app }: { app: AppState }) {
  const { warnings = [], warning_count: count = 0 } = app.graph.slice.outline;
  return (
    <Sheet title="Warnings" beside={number(count)} close={() => app.setPanel(null)}>
      <List items={warnings}>
        {({ code, message, file, line, nodes }) => (
          <div class="hop">
            <span class="strong warn">{code}</span>
            <p class="prose">{message}</p>
            <p class="place">{breakable(place(file, line))}</p>
            <At app={app} nodes={nodes} />
          </div>
        )}
      </List>
      {rest(warnings.length, count, "warnings")}
    </Sheet>
  );
}
