"""The parts of an OpenLineage event that we use. Producers leave out or null nearly anything, so most is optional."""

from msgspec import field

from lineage_widget.exchange.extension import KEY, PRODUCER, ColumnFacts, EdgeFacts, LinkFacts, NodeFacts, StepFacts
from lineage_widget.exchange.fragment.records import Record
from lineage_widget.plan.payload import Payload

#: The `producer` of the events that we write.
PRODUCER_URI = f"pkg:generic/{PRODUCER}"
#: A dataset's identity: its namespace and name.
Pair = tuple[str, str]


class Named(Record, frozen=True):
    namespace: str
    name: str

    @property
    def pair(self) -> Pair:
        return self.namespace, self.name


class Transformation(Record, frozen=True):
    type: str
    subtype: str | None = None
    description: str | None = None
    masking: bool | None = None


class Input(Named, frozen=True):
    """A field, a whole dataset or a job that something comes from. A job without a name is the event's own."""

    namespace: str = ""
    name: str = ""
    type: str = "DATASET"
    column: str | None = field(default=None, name="field")
    transformations: list[Transformation] | None = None
    facts: EdgeFacts | None = field(default=None, name=KEY)

    def __post_init__(self) -> None:
        if self.type != "JOB" and not self.name:
            raise ValueError("An input needs a `name`")


class FieldLineage(Record, frozen=True):
    input_fields: list[Input] | None = None
    inputs: list[Input] | None = None
    transformation_type: str | None = None
    transformation_description: str | None = None


class Lineage(Record, frozen=True):
    """The `columnLineage` facet, the `lineage` facet of a dataset, or one entry in that of a job."""

    fields: dict[str, FieldLineage] | None = None
    dataset: list[Input] | None = None
    inputs: list[Input] | None = None
    namespace: str = ""
    name: str = ""
    type: str = "DATASET"

    def all_inputs(self) -> list[Input]:
        own = (source for field in (self.fields or {}).values() for source in field.input_fields or field.inputs or ())
        return [*own, *(self.dataset or ()), *(self.inputs or ())]

    def input_datasets(self) -> list[Pair]:
        return [source.pair for source in self.all_inputs() if source.type != "JOB"]


class SchemaField(Record, frozen=True):
    name: str
    type: str | None = None
    description: str | None = None


class Schema(Record, frozen=True):
    fields: list[SchemaField] | None = None


class Symlink(Named, frozen=True):
    type: str | None = None


class Symlinks(Record, frozen=True):
    identifiers: list[Symlink] | None = None


class Documentation(Record, frozen=True):
    description: str | None = None


class Owner(Record, frozen=True):
    name: str


class Ownership(Record, frozen=True):
    owners: list[Owner] | None = None


class Tag(Record, frozen=True):
    key: str
    value: str | bool | int | None = None
    column: str | None = field(default=None, name="field")


class Tags(Record, frozen=True):
    tags: list[Tag] | None = None


class DatasetType(Record, frozen=True):
    dataset_type: str | None = None


class Lifecycle(Record, frozen=True):
    #: What the dataset was called before it was renamed.
    previous_identifier: Named | None = None


class Sql(Record, frozen=True):
    query: str | None = None


class Entries(Record, frozen=True):
    entries: list[Lineage] | None = None


class Ours(Record, frozen=True):
    """Our own facet: on a dataset or job that is a node, or on a job that is a step or an edge."""

    node: NodeFacts | None = None
    columns: dict[str, ColumnFacts] = field(default_factory=dict)
    step: StepFacts | None = None
    link: LinkFacts | None = None
    #: The ids of an edge's ends, either of which may be code and so no dataset.
    ends: tuple[str, str] | None = None


class Facets(Record, frozen=True):
    documentation: Documentation | None = None
    ownership: Ownership | None = None
    tags: Tags | None = None
    ours: Ours | None = field(default=None, name=KEY)


class DatasetFacets(Facets, frozen=True):
    schema: Schema | None = None
    symlinks: Symlinks | None = None
    dataset_type: DatasetType | None = None
    lifecycle_state_change: Lifecycle | None = None
    column_lineage: Lineage | None = None
    lineage: Lineage | None = None


class JobFacets(Facets, frozen=True):
    sql: Sql | None = None
    lineage: Entries | None = None


class Dataset(Named, frozen=True):
    facets: DatasetFacets | None = None

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise ValueError("A dataset needs a `name`")

    def schema_fields(self) -> list[SchemaField]:
        return (self.facets and self.facets.schema and self.facets.schema.fields) or []


class Job(Named, frozen=True):
    facets: JobFacets | None = None


class Run(Record, frozen=True):
    run_id: str | None = None


class Event(Record, frozen=True):
    event_time: str | None = None
    run: Run | None = None
    job: Job | None = None
    inputs: list[Dataset] | None = None
    outputs: list[Dataset] | None = None
    dataset: Dataset | None = None

    def __post_init__(self) -> None:
        if not (self.job or self.dataset or self.inputs or self.outputs):
            raise ValueError("An event needs a `job` or a `dataset`")

    @property
    def ours(self) -> Ours | None:
        return self.job.facets.ours if self.job and self.job.facets else None

    def datasets(self) -> list[Dataset]:
        return [*(self.inputs or ()), *(self.outputs or ()), *([self.dataset] if self.dataset else ())]


class Events(Payload, frozen=True):
    """The checked events of one file. A run can span files, so they are read once all files are."""

    #: Each with the line that it starts on.
    events: list[tuple[Event, int | None]]
