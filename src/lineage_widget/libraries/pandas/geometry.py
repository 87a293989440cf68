"""What GeoPandas adds to pandas: a column of shapes, and what is measured on it."""

from lineage_widget.languages.python.values import Call, Value
from lineage_widget.libraries.core.frames.sheet import Sheet
from lineage_widget.libraries.core.frames.values import arguments_of, term_of
from lineage_widget.libraries.core.terms import compose, method_of
from lineage_widget.libraries.pandas.objects import DataFrame, Labelled, Series, handles

#: Each shape that they give comes from the values in its row.
MAKERS = ("points_from_xy", "from_xy", "from_wkt", "from_wkb")
_GEOMETRY = "geometry"


def with_geometry(sheet: Sheet, shapes: Value) -> Sheet:
    """A text names a column that is there already."""
    if shapes is None or isinstance(shapes, str):
        return sheet
    return sheet.with_columns([(_GEOMETRY, term_of(sheet.session, shapes))])


@handles("set_geometry", DataFrame)
def _set_geometry(frame: DataFrame, name: str, call: Call) -> Value:
    return frame.of(with_geometry(frame.sheet, call.get(0, "col")))


@handles("to_crs set_crs")
def _in_other_coordinates(frame: Labelled, name: str, call: Call) -> Value:
    return frame.of(frame.sheet)


@handles(".x .y .z .area .length .centroid .boundary .envelope .convex_hull .geom_type .is_valid .is_empty", Series)
def _measure(shapes: Series, name: str, call: Call) -> Value:
    return shapes.then(compose([shapes.term, name]))


@handles("distance buffer simplify within intersects intersection touches representative_point", Series)
def _compute(shapes: Series, name: str, call: Call) -> Value:
    return shapes.then(method_of(shapes.term, name, arguments_of(shapes.session, call)))
