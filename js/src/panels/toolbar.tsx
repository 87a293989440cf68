/** The controls above the picture. */
import { useRef } from "preact/hooks";
import { ICONS, Icon, IconButton } from "../icon";
import { counted, number } from "../layout/text";
import type { AppState, Export } from "../state";
import { Filters } from "./filters";
import { Menu, Switch } from "./menu";
import { Search } from "./search";
import { overallVerdict, Verdict } from "./sources";

const WAYS = { upstream: "Upstream", both: "Both ways", downstream: "Downstream" };
const DEPTHS = [null, 1, 2, 3, 4, 5, 8];

interface Props {
  app: AppState;
  exports: Export[];
  full: boolean;
  setFull(on: boolean): void;
}

export function Toolbar({ app, exports, full, setFull }: Props) {
  const { view, backend, graph, explored, scene, history } = app;
  const { source_count: sources = 0, warning_count: warnings = 0, gap_count: gaps = 0 } = graph.slice.outline;
  const picker = useRef<HTMLInputElement>(null);
  const verdict = overallVerdict(app);
  const opens = (is: "sources" | "warnings") => ({
    "aria-pressed": app.panel?.is === is,
    onClick: () => app.setPanel(app.panel?.is === is ? null : { is }),
  });
  const entries: Export[] = [
    ...exports.filter((it) => it.offered?.(backend) ?? true),
    ...(backend.isReport ? [] : [{ label: "Copy as Python", run: app.copyAsPython }]),
  ];

  return (
    <div class="toolbar">
      <span class="history">
        <IconButton d={ICONS.back} label="Back" disabled={!history.can(-1)} onClick={() => history.go(-1)} />
        <IconButton d={ICONS.forward} label="Forward" disabled={!history.can(1)} onClick={() => history.go(1)} />
      </span>
      <Search app={app} />
      <Switch
        label="View"
        value={view.view}
        choices={["graph", "sankey"]}
        onChange={(it) => backend.update({ view: it })}
      />
      <span class="wide-only">
        <Switch
          label="Direction"
          value={view.direction}
          choices={["upstream", "both", "downstream"]}
          onChange={(direction) => backend.update({ direction })}
        />
      </span>
      <span class="narrow-only">
        <Menu label={WAYS[view.direction]} set={view.direction !== "both"}>
          {(close) =>
            (["upstream", "both", "downstream"] as const).map((direction) => (
              <Choice
                key={direction}
                on={direction === view.direction}
                close={close}
                pick={() => backend.update({ direction })}
              >
                {WAYS[direction]}
              </Choice>
            ))
          }
        </Menu>
      </span>
      <Menu label={view.depth === null ? "Depth" : `Depth ${view.depth}`} set={view.depth !== null}>
        {(close) =>
          DEPTHS.map((depth) => (
            <Choice key={depth} on={depth === view.depth} close={close} pick={() => backend.update({ depth })}>
              {depth === null ? "No limit" : counted(depth, "hop")}
            </Choice>
          ))
        }
      </Menu>
      <Filters app={app} />
      <span class="spacer" />
      <button type="button" {...opens("sources")}>
        Sources
        {verdict && verdict !== "UNKNOWN" ? <Verdict status={verdict} /> : <small>{number(sources)}</small>}
      </button>
      {warnings > 0 && !gaps && (
        <button
          type="button"
          class="warn"
          aria-label={counted(warnings, "warning")}
          title="Warnings"
          {...opens("warnings")}
        >
          <Icon d={ICONS.warning} />
          {number(warnings)}
        </button>
      )}
      {backend.load && (
        <>
          <button type="button" onClick={() => picker.current?.click()}>
            Load
          </button>
          <input
            ref={picker}
            type="file"
            accept=".json"
            multiple
            hidden
            onChange={({ currentTarget }) => {
              void app.load([...(currentTarget.files ?? [])]);
              currentTarget.value = "";
            }}
          />
        </>
      )}
      <Menu label="Export">
        {(close) =>
          entries.map(({ label, run }) => (
            <Choice
              key={label}
              close={close}
              pick={() => (async () => run({ backend, graph, view, explored, scene }))().catch(app.fail)}
            >
              {label}
            </Choice>
          ))
        }
      </Menu>
      <IconButton
        d={full ? ICONS.unfull : ICONS.full}
        label={full ? "Leave full screen" : "Full screen"}
        onClick={() => setFull(!full)}
      />
    </div>
  );
}

function Choice({ on, pick, close, children }: { on?: boolean; pick(): void; close(): void; children: string }) {
  function onClick(): void {
    close();
    pick();
  }
  return (
    <button type="button" class="choice" aria-pressed={on} onClick={onClick}>
      {children}
      {on && <Icon d={ICONS.check} />}
    </button>
  );
}
