"""Carries a model's metrics: names the parts of each formula, and leaves out a formula that would lack one."""

import re
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from sqlglot import exp

from apps.core.inputs import parse
from apps.core.refusal import shown
from apps.evidence.verifier import Json
from apps.ontology.definition import StatedMetric
from apps.ontology.facts import Metric
from apps.ontology.ossie.datasets import Bound
from apps.ontology.ossie.document import VENDOR, Calculated, Model
from apps.ontology.ossie.draft import Draft, Names, keep
from apps.ontology.ossie.portable import identifier
from apps.ontology.ossie.standard import written
from apps.ontology.ossie.translation import Aggregate, Formula, Translator
from apps.warehouse.engines import ENGINES


def carry_metrics(model: Model, datasets: Names[Bound], draft: Draft, own: dict[str, Metric] | None) -> None:
    """`own` is None unless the datasets are as Assay exported them. It has the metrics that SQL could not say."""
    joins = draft.facts.joins | draft.joins
    translator = Translator(model, datasets, draft.facts, [(join.source, join.target) for join in joins.values()])
    found: dict[str, tuple[Json, Metric | Aggregate | Formula]] = {
        name: (metric.model_dump(include={"label", "description", "synonyms"}), metric)
        for name, metric in (own or {}).items()
    }
    for metric in model.metrics:
        with draft.trying(f"Metric {shown(metric.name)}"):
            label = metric.extension(VENDOR).get("label", metric.label)
            wording = draft.wording(f"metric {shown(metric.name)}", metric) | {"label": label}
            definition = (own is not None and _as_exported(metric)) or translator.translate(metric)
            keep(found, metric.name, (wording, definition))

    namer = _Namer(draft, {*translator.metrics, *found})
    reads = {name: _reads(definition) for name, (_, definition) in found.items()}
    order = TopologicalSorter({name: reads[name] for name in sorted(found, key=lambda name: bool(reads[name]))})
    with suppress(CycleError):
        order.prepare()
    tried = set()
    while ready := [name for name in order.get_ready() if name in found]:
        for name in sorted(ready, key=lambda name: isinstance(found[name][1], Formula)):
            tried.add(name)
            with draft.trying(f"Metric {shown(name)}"):
                namer.carry(name, *found[name])
                order.done(name)
    for name in sorted(found.keys() - tried):
        lacking = min(reads[name] - namer.carried)
        draft.skip(f"Metric {shown(name)}", f"it reads {shown(lacking)}, which is not carried")


def _as_exported(metric: Calculated) -> Metric | None:
    own = metric.extension(VENDOR)
    return parse(Metric, own) if [each.expression for each in metric.expression] == [own.get("sql")] else None


def _reads(definition: Metric | Aggregate | Formula) -> set[str]:
    if isinstance(definition, Formula):
        return {each.name for each in definition.tree.find_all(exp.Column) if "part" not in each.meta}
    return set() if definition.entity or isinstance(definition, Aggregate) else set(definition.reads)


class _Namer:
    def __init__(self, draft: Draft, taken: set[str]) -> None:
        self.draft, self.taken = draft, {name.casefold() for name in taken}
        self.carried: set[str] = set()
        self.parts: dict[Aggregate, str] = {}

    def carry(self, name: str, wording: Json, definition: Metric | Aggregate | Formula) -> None:
        if isinstance(definition, Formula):
            parts = {}
            for column in list(definition.tree.find_all(exp.Column)):
                if part := column.meta.get("part"):
                    parts[part_name := self._name(part)] = part
                    column.replace(exp.column(identifier(part_name)))
            stated = {"expr": written(definition.tree, ENGINES[self.draft.facts.engine].sqlglot)}
            keep(self.draft.metrics, name, parse(StatedMetric, wording | stated))
            for part_name, part in parts.items():
                words = {"description": f"A part of {name}."}
                self.draft.metrics.setdefault(part_name, parse(StatedMetric, words | _stated(part)))
        else:
            keep(self.draft.metrics, name, parse(StatedMetric, wording | _stated(definition)))
            if isinstance(definition, Aggregate) and self._is_free(name, definition):
                self.parts.setdefault(definition, name)
        self.carried.add(name)

    def _name(self, part: Aggregate) -> str:
        if part not in self.parts:
            words = " ".join([part.entity, part.expr.replace("(*)", ""), *(str(each.value) for each in part.filters)])
            name = stem = "_".join(re.findall(r"[^\W_]+", words.lower()))[:60].rstrip("_")
            number = 1
            while name.casefold() in self.taken or not self._is_free(name, part):
                name = f"{stem}_{(number := number + 1)}"
            self.taken.add(name.casefold())
            self.parts[part] = name
        return self.parts[part]

    def _is_free(self, name: str, part: Aggregate) -> bool:
        """False where a formula that read this name could get another metric: an author's holds over an import's."""
        rivals = (self.draft.facts.metrics.get(name), self.draft.metrics.get(name))
        return all(_stated(rival) == _stated(part) for rival in rivals if rival)


def _stated(metric: Metric | StatedMetric | Aggregate) -> Json:
    return {"entity": metric.entity, "expr": metric.expr, "filters": list(metric.filters)}
