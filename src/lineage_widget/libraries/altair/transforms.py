"""What each `transform_*` does to the fields of a chart's data."""

from lineage_widget.languages.python.contents import is_known, leaves
from lineage_widget.languages.python.values import Call, Value
from lineage_widget.libraries.altair.fields import Field, Part, settings_of, shown_fields, tested_fields
from lineage_widget.libraries.core.charts.plot import as_frame
from lineage_widget.libraries.core.frames.functions import reduced, row_count
from lineage_widget.libraries.core.frames.sheet import Sheet, gap_term
from lineage_widget.libraries.core.frames.values import term_of
from lineage_widget.libraries.core.session import Session
from lineage_widget.libraries.core.terms import Term, compose, either, function_of, listed
from lineage_widget.model.records import STAR


def sheet_for(session: Session, data: Value) -> Sheet | None:
    """A chart's data: a frame, or the address of a file."""
    if isinstance(data, Part):
        data = data.call.get(0, "url", "values", "data")
    if isinstance(data, str):
        return Sheet.of(session, session.steps.read(session.catalog.file(data), counts=False))
    frame = as_frame(session, data)
    return frame.sheet if frame else None


def column(sheet: Sheet, name: Value) -> Term:
    if isinstance(name, str) and (is_known(name) or name in sheet.all_names()):
        is_nested = "." in name and not sheet.may_have(name)
        return sheet.column(name.partition(".")[0] if is_nested else name)
    why = "A chart's field is known only when the code runs"
    return gap_term(sheet.session, why, "field", ops=[sheet.frame().op])


def columns(sheet: Sheet, names: Value) -> list[Term]:
    return [column(sheet, name) for name in leaves(names) if name is not None]


def value_of(sheet: Sheet, field: Field) -> Term:
    if field.name is None:
        return row_count(Term("", rows=(sheet.rows,)))
    term = column(sheet, field.name)
    if field.is_aggregate:
        return reduced("list" if field.function == "values" else field.function, term)
    return function_of(field.function, [term]) if field.function else term


def _expression(sheet: Sheet, value: Value) -> Term:
    terms = columns(sheet, [*dict.fromkeys(tested_fields(value))])
    if not isinstance(value, Part | dict | list | int | float | None) and not is_known(value):
        why = "A chart's expression is known only when the code runs"
        terms += [
            term_of(sheet.session, value)
            if sheet.session.texts.ops_behind(value)
            else gap_term(sheet.session, why, "expression")
        ]
    term = compose(listed(terms))
    return term.called(value) if isinstance(value, str) and is_known(value) else term


def _named(call: Call, *names: str) -> list[tuple[str, Value]]:
    """The new fields of a transform: its other keywords, and the definitions in its list."""
    first = call.get(0, names[0])
    definitions = first if isinstance(first, list) else []
    pairs = [(str(settings_of(own).get("as", settings_of(own).get("as_"))), own) for own in definitions]
    return pairs + [(key, value) for key, value in call.kwargs.items() if key not in names]


def _outputs(call: Call, position: int, *defaults: Value) -> list[str]:
    given = [name for name in leaves(call.get(position, "as_", "as")) if isinstance(name, str)]
    return given + [str(name) for name in defaults[len(given) :]]


def transform(sheet: Sheet, name: str, call: Call) -> Sheet:
    given, first = call.kwargs, call.get(0, name, "field")
    keys = columns(sheet, given.get("groupby"))
    match name:
        case "filter":
            tests = [_expression(sheet, value) for value in (*call.args, given.get("filter"), given.get("predicate"))]
            constraints = [key for key in given if key not in ("filter", "predicate", "empty")]
            return sheet.decided_by(
                [*(test for test in tests if test.refs), *columns(sheet, [*constraints])], "predicate"
            )
        case "calculate":
            pairs = {key: value for key, value in given.items() if key not in ("as_", "as", "calculate")}
            for key, value in (dict.fromkeys(_outputs(call, 0), call.get(1, "calculate")) | pairs).items():
                sheet = sheet.with_columns([(key, _expression(sheet, value))])
            return sheet
        case "aggregate" | "joinaggregate" | "window":
            order = columns(sheet, [*tested_fields(given.get("sort"))])
            definitions = _named(call, name, "groupby", "sort", "frame", "ignorePeers")
            terms = [
                (key, either(value_of(sheet, field) for field in shown_fields(own, {}))) for key, own in definitions
            ]
            if name == "aggregate":
                return sheet.decided_by(keys).with_columns(terms)
            return sheet.with_columns((key, term.over(keys, order)) for key, term in terms)
        case "bin" | "timeunit":
            named = {key: own for key, own in given.items() if key not in ("as_", "as", "field", "bin", "timeUnit")}
            named = dict.fromkeys(_outputs(call, 0), call.get(1, "field")) | (named if name == "timeunit" else {})
            made = [
                (key, function_of(name, [value_of(sheet, field) for field in shown_fields(own, {})]))
                for key, own in named.items()
            ]
            return sheet.with_columns(made + [(f"{key}_end", term) for key, term in made if name == "bin"])
        case "fold":
            key, value = _outputs(call, 1, "key", "value")[:2]
            return sheet.with_columns([(key, Term("name")), (value, either(columns(sheet, first)))])
        case "flatten":
            return sheet.with_columns(zip(_outputs(call, 1), columns(sheet, first), strict=False))
        case "density" | "quantile":
            term = reduced(name, column(sheet, first))
            outputs = _outputs(call, 1, *(("value", "density") if name == "density" else ("prob", "value")))
            return sheet.decided_by(keys).with_columns((key, term) for key in outputs)
        case "regression" | "loess":
            on, fitted = call.get(0, "on"), call.get(1, name)
            x, y = column(sheet, on), column(sheet, fitted)
            outputs = _outputs(call, 2, on, fitted)
            fit = reduced(name, y, [x])
            parameters = [(key, fit) for key in ("coef", "rSquared") if given.get("params")]
            return sheet.decided_by(keys).with_columns([(outputs[0], x), (outputs[1], fit), *parameters])
        case "stack":
            term = function_of(name, [column(sheet, call.get(1, "stack"))]).over(columns(sheet, call.get(2, "groupby")))
            return sheet.with_columns((key, term) for key in _outputs(call, 0))
        case "pivot":
            spread = reduced("sum", column(sheet, call.get(1, "value"))).given([column(sheet, first)])
            kept = [key for key in leaves(given.get("groupby")) if isinstance(key, str)]
            return sheet.decided_by(keys).select(kept).with_columns([(STAR, spread)])
        case "lookup" if (found := _look_up(sheet, call)) is not None:
            return found
        case "sample" | "impute" | "extent":
            return sheet
    why = f"The transform {name!r} of a chart is not understood"
    return Sheet.of(sheet.session, sheet.session.steps.gap([sheet.frame().op], why, f"transform_{name}"))


def _look_up(sheet: Sheet, call: Call) -> Sheet | None:
    source = call.get(1, "from_", "from")
    given = source.call if isinstance(source, Part) else Call([], settings_of(source))
    other, fields = sheet_for(sheet.session, given.get(0, "data")), given.get(2, "fields")
    if other is None or not (isinstance(fields, list | tuple) and is_known(fields)):
        return None
    keys = [column(sheet, call.get(0, "lookup")), column(other, given.get(1, "key"))]
    terms = (term.given(keys) for term in columns(other, fields))
    return sheet.with_columns(zip(_outputs(call, 2, *fields), terms, strict=False))
