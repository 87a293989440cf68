/** What stands in place of a picture with no cards. */
import type { AppState } from "../state";
import { UNFILTERED } from "../view";

export function Empty({ app }: { app: AppState }) {
  const { graph, backend } = app;
  if (graph.total) {
    return (
      <div class="empty">
        <h2>Nothing passes these filters</h2>
        <button type="button" class="outlined" onClick={() => backend.update(UNFILTERED)}>
          Clear the filters
        </button>
      </div>
    );
  }
  const warnings = graph.slice.outline.warning_count;
  return (
    <div class="empty">
      <h2>No lineage to show</h2>
      <p>
        {backend.load ? "Drop *-graph.json files here, or press Load." : "The input names no table, file or report."}
      </p>
      {warnings ? (
        <button type="button" class="outlined" onClick={() => app.setPanel({ is: "warnings" })}>
          See what could not be read
        </button>
      ) : null}
    </div>
  );
}
