"""Write out the dataset or linked service that an activity names, with its arguments, as Fabric's pipelines have it."""

from dataclasses import replace
from typing import Any

from lineage_widget.inputs.json_documents import Object
from lineage_widget.languages.pipelines.expressions import Environment
from lineage_widget.languages.pipelines.runs import evaluate_settings, unless_secret
from lineage_widget.languages.pipelines.values import Unknown
from lineage_widget.languages.trampoline import finish
from lineage_widget.platforms.data_factory.connections import public_part
from lineage_widget.platforms.data_factory.factories import Factory
from lineage_widget.platforms.data_factory.resources import Resource
from lineage_widget.secrets import HIDDEN


def dataset_of(factory: Factory, reference: Object, environment: Environment) -> Object:
    """One that the factory lacks has only its `name`, and its arguments under `missing`."""
    if not (found := factory.find("dataset", reference)):
        given = reference.part("parameters")
        return Object(name=reference.text("referenceName"), missing=[unless_secret(key, given[key]) for key in given])
    keys = ("type", "typeProperties", "linkedServiceName", "sqlPool")
    dataset = _evaluated(found, keys, reference, environment)
    service = connection_of(factory, dataset, environment)
    settings = dataset.part("typeProperties")
    settings.pop("additionalHeaders", None)
    # A dataset with parameters stands for many tables, and its schema is that of one of them.
    listed = [] if found.properties.get("parameters") else [*map(found.properties.parts, ("schema", "structure"))]
    columns = [name for columns in listed for column in columns if (name := column.text("name"))]
    return Object(
        name=found.name, type=dataset.text("type"), typeProperties=settings, linkedService=service, columns=columns
    )


def connection_of(factory: Factory, holder: Object, environment: Environment) -> Object:
    """The linked service or SQL pool that a dataset or an activity names."""
    if pool := holder.part("sqlPool").text("referenceName"):
        return Object(name=pool, type="SqlPool", typeProperties=Object(database=pool))
    reference = holder.part("linkedServiceName") or holder.part("linkedService")
    found, name = factory.find("linkedservice", reference), reference.text("referenceName")
    service = _evaluated(found, ("type", "typeProperties"), reference, environment) if found else Object()
    # Without the linked service, a dataset's location still tells the kind of store.
    kind = service.text("type") or holder.part("typeProperties", "location").text("type").removesuffix("Location")
    return Object(name=name, type=kind, typeProperties=public_part(name, kind, service.part("typeProperties")))


def _evaluated(resource: Resource, keys: tuple[str, ...], reference: Object, environment: Environment) -> Object:
    declared, given = resource.properties.part("parameters"), reference.part("parameters")
    arguments = {name.lower(): value for name, value in given.items()}

    def value_of(name: str) -> Any:
        default = environment.params.get(name.lower(), declared.part(name).get("defaultValue", Unknown.named(name)))
        is_secure = declared.part(name).text("type").lower() == "securestring"
        return Unknown(HIDDEN) if is_secure else unless_secret(name, arguments.get(name.lower(), default))

    values = {name: value_of(name) for name in declared}
    inner = replace(environment, functions=dict.fromkeys(("dataset", "linkedservice"), lambda: values))
    used = Object({key: resource.properties[key] for key in keys if key in resource.properties})
    evaluated: Object = finish(evaluate_settings(used, inner))
    return evaluated
