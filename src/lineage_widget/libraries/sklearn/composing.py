"""Estimators that are made of others: pipelines, transformers of some columns, searches and ensembles."""

import re
from collections.abc import Sequence
from functools import partial

from msgspec import field
from msgspec.structs import replace

from lineage_widget.languages.python.contents import known_texts, leaves
from lineage_widget.languages.python.values import Call, Either, Function, Instance, Partial, Unknown, Value
from lineage_widget.libraries.core.frames.sheet import Sheet
from lineage_widget.libraries.core.frames.values import Columnar, call_name
from lineage_widget.libraries.core.learning import adjoined, matrix_of
from lineage_widget.libraries.core.models import Fitted
from lineage_widget.libraries.core.session import LibraryObject, Session
from lineage_widget.libraries.estimators import Estimator
from lineage_widget.libraries.numpy import Array, Vector, take_positions
from lineage_widget.libraries.pandas import labels
from lineage_widget.libraries.pandas.columns import of_types
from lineage_widget.libraries.pandas.labels import Labels, names_of
from lineage_widget.libraries.pandas.objects import DataFrame, Series
from lineage_widget.libraries.sklearn.transformers import Transformer
from lineage_widget.model.records import STAR

Steps = list[tuple[str, Estimator]]


class OwnTransformer(Transformer):
    """An object of the user's class, whose methods are followed."""

    instance: Value = None

    def _run(self, name: str, *args: Value) -> Value:
        return self.session.invoke(self.session.python.calls.attribute(self.instance, name), *args)

    def learn(self, features: Value, label: Value) -> Value:
        self.seen = features, label
        of = self.instance.of if isinstance(self.instance, Instance) else None
        if of and of.defines("fit_transform"):
            return self._run("fit_transform", features, label)
        if of and of.defines("fit"):
            self._run("fit", features, label)
        return self.apply(features)

    def apply(self, features: Value) -> Value:
        return self._run("transform", features)


def as_estimator(session: Session, value: Value, *, is_last: bool = False) -> Estimator:
    """Whatever the code uses as a step. One that is not known is taken to predict only at the end."""
    if isinstance(value, Estimator):
        return value
    if isinstance(value, Either):
        options = [own for _, own in session.python.state.branches.options(value)]
        members = [("", as_estimator(session, own, is_last=is_last)) for own in options]
        kind = Ensemble if any(own.predicts for _, own in members) else Alternatives
        return kind(session, " | ".join(dict.fromkeys(own.kind for _, own in members)), parts=members)
    if value is None or value == "passthrough":
        return Transformer(session, "passthrough", how="rows")
    if isinstance(value, Instance) and value.of:
        if value.of.defines("transform") and not (is_last and value.of.defines("predict")):
            return OwnTransformer(session, value.of.name, instance=value)
        name = value.of.name
    else:
        name = call_name(value).rpartition(".")[2] if isinstance(value, Unknown) else "estimator"
    return Estimator(session, name) if is_last else Transformer(session, name, how="unknown")


def named_steps(session: Session, given: Value, *, ends_in_learner: bool) -> Steps:
    """From pairs of a name and an estimator, or from estimators alone."""
    items = session.operations.iterate(given)
    pairs = [own[:2] if isinstance(own, tuple | list) and own[1:] else (None, own) for own in items]
    steps = [as_estimator(session, own[1], is_last=ends_in_learner and own is pairs[-1]) for own in pairs]
    return [
        (own[0] if isinstance(own[0], str) else step.kind.lower(), step) for own, step in zip(pairs, steps, strict=True)
    ]


class Composite(Transformer):
    parts: Steps = field(default_factory=list)

    def clone(self) -> "Composite":
        return replace(super().clone(), parts=[(name, part.clone()) for name, part in self.parts])

    def set(self, settings: dict[str, Value]) -> None:
        super().set(settings)
        for at, (name, part) in enumerate(self.parts):
            part.set({"transform": settings.get("transform")})
            if name in settings:
                self.parts[at] = name, as_estimator(self.session, settings[name], is_last=part.predicts)

    def attribute(self, name: str) -> Value:
        if name in ("named_steps", "named_transformers_", "named_estimators_", "named_estimators"):
            return _ByName(self.session, dict(self.parts))
        return super().attribute(name)

    def item(self, key: Value) -> Value:
        return _ByName(self.session, dict(self.parts)).item(key)

    def train(self, features: Value, label: Value, weights: Sequence[Value] = ()) -> None:
        super().train(features, label, weights)
        if isinstance(given := self.seen[0], DataFrame) and features is not given:
            names = [*given.sheet.columns, *[""] * bool(given.sheet.rest)]
            for own in self.fits():
                own.score = partial(self._score, names)

    def _score(self, names: list[str], op: int) -> int:
        taken = self.apply(DataFrame.of(Sheet.of(self.session, op, dict.fromkeys(names, ""))))
        return matrix_of(self.session, taken).but(doubts={}).frame().op

    def fit_parts(self, features: Value, label: Value, is_fitting: bool) -> Value:
        raise NotImplementedError

    def learn(self, features: Value, label: Value) -> Value:
        self.seen, result = (features, label), self.fit_parts(features, label, True)
        self.output = result.sheet if isinstance(result, Columnar) else None
        return result

    def apply(self, features: Value) -> Value:
        return self.fit_parts(features, None, False)

    def transform(self, features: Value) -> Value:
        return self.predict("transform", features) if self.predicts else self.apply(features)


class _ByName(LibraryObject):
    parts: dict[str, Estimator]

    def attribute(self, name: str) -> Value:
        return self.item(name)

    def item(self, key: Value) -> Value:
        return self.parts.get(key, Unknown("step")) if isinstance(key, str) else Unknown("step")

    def method(self, name: str, call: Call) -> Value:
        return self.session.operations.method({**self.parts}, name, call)


def _through(step: Estimator, features: Value, label: Value, is_fitting: bool) -> Value:
    return step.learn(features, label) if is_fitting else step.apply(features)


class Pipeline(Composite):
    @property
    def predicts(self) -> bool:
        return bool(self.parts) and self.parts[-1][1].predicts

    @property
    def learner(self) -> Estimator:
        return self.parts[-1][1].learner if self.parts else self

    def hold(self, fits: Sequence[Fitted]) -> None:
        super().hold(fits)
        for _, last in self.parts[-1:]:
            last.hold(fits)

    def fits(self) -> list[Fitted]:
        """One that is put together from fitted parts needs no fit of its own."""
        return super().fits() or [own for _, last in self.parts[-1:] for own in last.fits()]

    def fit_parts(self, features: Value, label: Value, is_fitting: bool) -> Value:
        distribute = self.session.python.state.branches.distribute
        for _, step in self.parts:
            if step.predicts and step is not self.parts[-1][1]:  # As a clustering, whose distances are the features.
                step = Transformer(self.session, step.kind, step.given, how="mixed")
            features = distribute(lambda own, step=step: _through(step, own, label, is_fitting), [features], True)
        return features

    def item(self, key: Value) -> Value:
        if isinstance(key, slice):
            parts = self.session.operations.subscript([*self.parts], key)
            return replace(self, parts=parts) if isinstance(parts, list) else Unknown("steps")
        is_position = isinstance(key, int) and -len(self.parts) <= key < len(self.parts)
        return self.parts[key][1] if isinstance(key, int) and is_position else super().item(key)

    def attribute(self, name: str) -> Value:
        return _Steps(self.session, self) if name == "steps" else super().attribute(name)

    def names_out(self) -> Value:
        last = next((step for _, step in reversed(self.parts) if not step.predicts), None)
        return last.names_out() if isinstance(last, Transformer) else super().names_out()


class _Steps(LibraryObject):
    """A pipeline's list of steps, which code may add to."""

    owner: Pipeline

    def items(self) -> list[Value]:
        return [*self.owner.parts]

    def item(self, key: Value) -> Value:
        return self.session.operations.subscript(self.items(), key)

    def method(self, name: str, call: Call) -> Value:
        result = self.session.operations.method(steps := self.items(), name, call)
        self.owner.parts = named_steps(self.session, steps, ends_in_learner=True)
        return result


class Ensemble(Composite):
    """A search, a vote or a wrapper. It learns from whatever reaches any of its members."""

    @property
    def predicts(self) -> bool:
        return True

    @property
    def learner(self) -> Estimator:
        return self.parts[0][1].learner if len(self.parts) == 1 and self.kind.endswith("CV") else self

    def hold(self, fits: Sequence[Fitted]) -> None:
        super().hold(fits)
        for _, member in self.parts:
            member.hold(fits)

    def fit_parts(self, features: Value, label: Value, is_fitting: bool) -> Value:
        taken = {id(own): own for _, member in self.parts for own in [_through(member, features, label, is_fitting)]}
        if len(taken) < 2:
            return next(iter(taken.values()), features)
        return Array.of(adjoined([matrix_of(self.session, own) for own in taken.values()], unites=True))

    def attribute(self, name: str) -> Value:
        if name in ("best_estimator_", "estimator_", "regressor_") and len(self.parts) == 1:
            return replace(self.parts[0][1], title=self.title)
        return super().attribute(name)


class Alternatives(Ensemble):
    """One of several transformers, as a branch has chosen."""

    @property
    def predicts(self) -> bool:
        return False


class Selector(LibraryObject):
    """`make_column_selector`."""

    given: Call

    def pick(self, sheet: Sheet) -> Sheet:
        include, exclude = (self.given.kwargs.get(f"dtype_{side}") for side in ("include", "exclude"))
        if (pattern := self.given.get(0, "pattern")) is not None:
            sheet = matrix_of(self.session, DataFrame.of(sheet).run("filter", regex=pattern))
        return sheet if include is None and exclude is None else of_types(sheet, include, exclude)

    def method(self, name: str, call: Call) -> Value:
        return DataFrame.of(self.pick(matrix_of(self.session, call.first))).items()


class Union(Composite):
    """Transformers side by side, each of all the columns or of its own."""

    #: For each part. None where all parts take all.
    columns: list[Value] | None = None
    #: With the names of the parts in front.
    long_names: list[Value] = field(default_factory=list)

    def _pick(self, features: Value, sheet: Sheet, key: Value) -> Sheet:
        if isinstance(key, Selector):
            return key.pick(sheet)
        key = self.session.invoke(key, features) if isinstance(key, Function | Partial) else key
        key = list(key) if isinstance(key, tuple) else key
        ends = [key.start, key.stop] if isinstance(key, slice) else list(leaves(key))
        if ends and all(isinstance(end, int | None) for end in ends):
            return take_positions(sheet, key)
        if isinstance(key, slice):
            return matrix_of(
                self.session,
                self.session.operations.subscript(DataFrame.of(sheet).attribute("loc"), (slice(None), key)),
            )
        return labels.select(sheet, names_of(sheet, key))

    def _inputs(self, features: Value) -> list[tuple[str, Estimator, Value]]:
        if self.columns is None:
            return [(name, part, features) for name, part in self.parts]
        sheet, is_array = matrix_of(self.session, features), isinstance(features, Array)
        inputs: list[tuple[str, Estimator, Value]] = []
        left = sheet
        for (name, part), key in zip(self.parts, self.columns, strict=False):
            picked = self._pick(features, sheet, key)
            unsure = [own for own in picked.all_names() if picked.doubts.get(own) is not sheet.doubts.get(own)]
            left = left.but(doubts={**left.doubts, **picked.doubts})
            is_unsure = bool(unsure) or (picked.rest and not known_texts(key) and not isinstance(key, list | Labels))
            rest = [sheet.placeholder] if picked.rest and is_unsure else []
            names = names_of(sheet, key).names if picked.rest and not is_unsure else list(picked.columns)
            left = left.drop(own for own in names if own not in unsure and own not in rest)
            kind = (Vector if is_array else Series) if isinstance(key, str | int) else Array if is_array else DataFrame
            inputs.append((name, part, kind.of(picked)))
        if len(self.parts) > len(self.columns):
            inputs.append((*self.parts[-1], (Array if is_array else DataFrame).of(left)))
        return inputs

    def fit_parts(self, features: Value, label: Value, is_fitting: bool) -> Value:
        inputs = ((name, part, own) for name, part, own in self._inputs(features) if part.kind != "drop")
        made = [
            (name, matrix_of(self.session, _through(part, own, label, is_fitting)))
            for name, part, own in inputs
            if not isinstance(own, Columnar) or own.sheet.all_names()
        ] or [("", Sheet.empty(self.session))]
        is_long = self.given.kwargs.get("verbose_feature_names_out") is not False
        if is_fitting:
            self.long_names = [
                own if own == STAR or not is_long else f"{name}__{own}"
                for name, sheet in made
                for own in sheet.all_names()
            ]
        if self.gives_frames:
            return DataFrame.of(
                adjoined([sheet.affixed(f"{name}__", "") if is_long else sheet for name, sheet in made])
            )
        return Array.of(adjoined([sheet for _, sheet in made]).but(keys=()))

    def names_out(self) -> Value:
        is_whole = self.output and len(self.long_names) == len(self.output.all_names())
        return Labels.of(self.session, self.long_names) if is_whole else super().names_out()


def _part(session: Session, value: Value) -> Estimator:
    return Transformer(session, "drop") if value == "drop" else as_estimator(session, value)


def column_transformer(session: Session, kind: str, given: Value, call: Call) -> Union:
    """Each entry ends in a transformer and its columns, and may start with a name."""
    parts, columns = Steps(), list[Value]()
    for entry in session.operations.iterate(given):
        if not (isinstance(entry, tuple | list) and entry[1:]):
            entry = (entry, Unknown("columns"))
        part = _part(session, entry[-2])
        parts.append((entry[0] if entry[2:] and isinstance(entry[0], str) else part.kind.lower(), part))
        columns.append(entry[-1])
    parts = _numbered(parts)
    if (remainder := call.kwargs.get("remainder", "drop")) != "drop":
        parts.append(("remainder", _part(session, remainder)))
    return Union(session, kind, Call([], call.kwargs), parts=parts, columns=columns)


def feature_union(session: Session, kind: str, given: Value, call: Call) -> Union:
    items = [own for own in session.operations.iterate(given) if not (isinstance(own, tuple) and own[-1:] == ("drop",))]
    parts = _numbered(named_steps(session, items, ends_in_learner=False))
    return Union(session, kind, Call([], call.kwargs), parts=parts)


def _numbered(parts: Steps) -> Steps:
    """Parts that are named after one class are told apart as `pipeline-1` and `pipeline-2`."""
    names = [name for name, _ in parts]
    return [
        (f"{name}-{names[: at + 1].count(name)}" if names.count(name) > 1 else name, part)
        for at, (name, part) in enumerate(parts)
    ]


_MEMBERS = re.compile(r"(?:base_)?estimators?|regressors?|classifiers?|clfs")


def members_of(session: Session, call: Call) -> Steps:
    """Copies of the estimators that a constructor is given to fit."""
    given = [*call.args[:1], *(value for key, value in call.kwargs.items() if _MEMBERS.fullmatch(key))]
    entries = [own for value in given for own in (value if isinstance(value, list) else [value])]
    pairs = [own if isinstance(own, tuple) and len(own) == 2 else ("", own) for own in entries]
    found = ((name, own) for name, own in pairs if any(isinstance(leaf, Estimator | Instance) for leaf in leaves(own)))
    return [(session.texts.of(name), as_estimator(session, own, is_last=True).clone()) for name, own in found]
