"""Learn the funnel on validation, on top of a blend that was learned on the items that users had not touched."""

from dataclasses import replace

import numpy as np

from sqlrec.dialects import Sql
from sqlrec.execution.allocator import return_free_memory
from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.execution.steps import Share, Steps
from sqlrec.models.auto.funnel import Funnel
from sqlrec.models.auto.funnel_learner import learn_funnel
from sqlrec.models.auto.settings import FIXED_FUNNEL, FLOW_TERMS, STAGES, AutoSettings
from sqlrec.models.auto.validation import Exam
from sqlrec.models.shared.solvers import Array
from sqlrec.pipeline.interactions import Data
from sqlrec.pipeline.roles import read_types
from sqlrec.relations import Relation, Statement

CANDIDATES = 100
#: A type with fewer events, or past this many types, shares the stage of its role.
LEAST_EVENTS = 200
MOST_TYPES = 6
#: With fewer hits among the candidates, the weights stay fixed.
LEAST_HITS = 50
#: Links that change a typical score by less than this share of the blend's are not worth working out.
LEAST_EFFECT = 0.02


def starting_funnel(steps: Steps, data: Data) -> dict[str, dict[str, float]]:
    """A stage for each common type on the way to the target, with the fixed weights of its role."""
    funnel = dict(FIXED_FUNNEL)
    steps_to_target = [
        each
        for each in read_types(steps, data.encoding.types)
        if each.is_used and each.is_positive and not each.is_target and each.name not in STAGES
    ]
    for each in steps_to_target[:MOST_TYPES]:
        if each.events >= LEAST_EVENTS:
            funnel[each.name] = FIXED_FUNNEL["intent" if each.role == "intent" else "browsing"]
    return funnel


class FunnelScorer:
    """One exam, with what any weights for the stages of `settings` need to sit it."""

    def __init__(
        self, steps: Steps, exam: Exam, settings: AutoSettings, blend: Product, boosts: Relation
    ) -> None:
        self.steps, self.exam, self.blend, self.boosts = steps, exam, blend, boosts
        self.funnel = funnel = Funnel(steps, settings)
        everyone = funnel.touches(exam.data.everyone)
        self.signals = funnel.signals(
            exam.data, everyone, [name for name in funnel.stages if name != "touched"]
        )
        steps.free(everyone)
        self.touches = funnel.touches(exam.batch)

    def ranked(self, settings: AutoSettings, k: int | None = None) -> Relation:
        funnel = Funnel(self.steps, settings)
        product = funnel.product(
            funnel.weighed(self.exam.data, self.signals, self.boosts), self.touches, self.blend
        )
        return self.steps.top_k("ranked", product, replace(self.exam.served, k=k or self.exam.served.k))

    def examples(self) -> dict[str, Array]:
        steps, funnel = self.steps, self.funnel
        with steps.temporary():
            lists = [
                steps.top_k("ranked", self.blend, replace(self.exam.top_k, k=CANDIDATES // 2)),
                self.ranked(funnel.settings, CANDIDATES),
            ]
            candidates = funnel.table("candidates", lists=lists, truth=self.exam.trial.truth)
            boosted = funnel.view("boosted", links=self.signals["links"], boosts=self.boosts)
            rights = {
                "blend": self.blend.right,
                "links": SparseMatrix(boosted, "item_key", "node_key", "weight"),
            }
            flows = {"blend": self.blend}
            for key in funnel.stages.values():
                own = funnel.view("of_stage", touches=self.touches, stage_key=key, view=funnel.view_of_blend)
                if steps.count(own):
                    for term, right in rights.items():
                        flows[f"{term}_{key}"] = Product(
                            SparseMatrix(own, "user_key", right.inner_key, "share"), right
                        )
            totals = {
                name: steps.top_k(name, product, TopK(None, only=candidates))
                for name, product in flows.items()
            }
            own_terms = funnel.table("own_terms", touches=self.touches, rates=self.signals["rates"])
            stage_keys = [key for key in funnel.stages.values() if f"blend_{key}" in flows]

            def select(share: Share) -> Statement:
                return steps.render(
                    "models/auto/funnel/examples",
                    candidates=share(candidates),
                    flows=[(Sql(name), share(table)) for name, table in totals.items()],
                    own=share(own_terms),
                    own_terms=funnel.own_terms,
                    stage_keys=stage_keys,
                    rates=self.signals["rates"],
                    stages=funnel.stages,
                )

            return steps.arrays_by_pair(select, candidates)


def learned_funnel(funnel: Funnel, parts: list[dict[str, Array]]) -> AutoSettings:
    """The funnel's settings, with weights learned from the examples of some exams, which it uses up."""
    if sum(part["hit"].sum() for part in parts) < LEAST_HITS:
        return funnel.settings

    def column(name: str) -> Array:
        """A stage that nobody in an exam reached has no columns there."""
        return np.concatenate(
            [part.pop(name, np.zeros(len(part["user_key"]))) for part in parts], dtype=np.float32
        )

    def terms(names: list[str]) -> tuple[list[tuple[str, str]], Array]:
        named = {
            (stage, str(term)): f"{term}_{key}_term" for stage, key in funnel.stages.items() for term in names
        }
        kept = {
            term: name
            for term, name in named.items()
            if any(name in part and part[name].any() for part in parts)
        }
        rows: Array = np.empty((len(kept), len(hits)), np.float32)
        for row, name in zip(rows, kept.values(), strict=True):
            row[:] = column(name)
            # Give the copied column's memory back, so that the examples are not held twice.
            return_free_memory()
        return list(kept), rows

    hits, blend = column("hit"), column("blend_term")
    users = np.concatenate(
        [part["user_key"].astype(np.int64) + (number << 32) for number, part in enumerate(parts)]
    )
    flow_terms, flows = terms(list(FLOW_TERMS))
    own_terms, own = terms(list(funnel.own_terms))
    conversion, spreads = column("conversion"), np.array([row.std() for row in flows])
    parts.clear()
    flow_weights, own_weights, power = learn_funnel(blend, flows, own, conversion, users, hits)
    flow_weights[np.abs(flow_weights) * spreads < LEAST_EFFECT * blend.std()] = 0
    weights: dict[str, dict[str, float]] = {stage: {} for stage in funnel.settings.funnel}
    for (stage, term), weight in zip([*flow_terms, *own_terms], [*flow_weights, *own_weights], strict=True):
        if weight:
            weights.setdefault(stage, {})[term] = float(f"{weight:.3g}")
    return replace(funnel.settings, funnel=weights, funnel_boost=round(power, 2))
