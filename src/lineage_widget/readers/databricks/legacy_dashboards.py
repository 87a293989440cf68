"""A legacy SQL dashboard, or a saved query, in the form of an AI/BI dashboard.

A widget counts as showing all of its query's result: the options of a chart often name columns that are long gone.
"""

from lineage_widget.inputs.json_documents import Object


def from_legacy(export: Object) -> tuple[str, Object]:
    """Its name and document. A `.dbdash` lists its queries; the API puts each inside the widget that shows it."""
    board = export.part("dashboard") or export
    queries = export.parts("queries") or ([export] if export.text("query") else [])
    charts = {chart.text("id"): (chart, query) for query in queries for chart in query.parts("visualizations")}
    shown = []
    for widget in board.parts("widgets"):
        if chart := widget.part("visualization"):
            queries.append(query := chart.part("query"))
        elif key := widget.text("visualization_id"):
            chart, query = charts.get(key, (Object(), Object(id=key)))
        else:
            continue  # A text box.
        shown.append((widget, widget.part("options").text("title") or chart.text("name"), query))
    if "widgets" not in board:
        shown = [(query, query.text("name"), query) for query in queries]
    layout = [Object(widget=_widget(*own)) for own in shown]
    return board.text("name"), _at(export, datasets=list(map(_dataset, queries)), pages=[Object(layout=layout)])


def _at(original: Object, **content: object) -> Object:
    made = Object(content)
    made.line, made.end_line = original.line, original.end_line
    return made


def _key(query: Object) -> str:
    return query.text("id") or query.text("name")


def _widget(widget: Object, title: str, query: Object) -> Object:
    return _at(widget, name=title, queries=[Object(query=Object(datasetName=_key(query), disaggregated=True))])


def _dataset(query: Object) -> Object:
    options = query.part("options")
    parameters = [
        Object(keyword=own.text("name"), defaultSelection=Object(values=Object(values=[own])))
        for own in options.parts("parameters")
    ]
    place = {key: options.text(key) for key in ("catalog", "schema")}
    text = query.text("query")
    return _at(query, name=_key(query), displayName=query.text("name"), query=text, parameters=parameters, **place)
