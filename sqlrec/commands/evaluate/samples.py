"""The lists that a report shows by title: some users', some product pages' and some carts'."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import itemgetter
from typing import Any

from sqlrec.commands.evaluate.candidates import Candidate
from sqlrec.commands.evaluate.ranking import Fit
from sqlrec.execution.steps import Steps
from sqlrec.pipeline import batches
from sqlrec.pipeline.lists import eligibility, item_rules, make_lists
from sqlrec.pipeline.split_options import DEFAULT_CART_SIZE
from sqlrec.pipeline.trial import Trial
from sqlrec.relations import Relation

USERS, PAGES, CARTS = 5, 4, 4
ITEMS_OF_A_USER, ITEMS_ON_A_PAGE = 10, 5

#: For each user, page or cart: its items under "own" and "test", and under "list of" each candidate.
Shown = dict[str, dict[str, list[dict[str, Any]]]]


@dataclass
class Samples:
    users: Shown = field(default_factory=lambda: defaultdict(dict))
    pages: Shown = field(default_factory=lambda: defaultdict(dict))
    carts: Shown = field(default_factory=lambda: defaultdict(dict))

    def add(self, steps: Steps, trial: Trial, candidate: Candidate, lists: Relation, fit: Fit | None) -> None:
        name, items = f"list of {candidate.label}", trial.data.items
        users = _Section(steps, trial, self.users, trial.sample(steps, USERS), ITEMS_OF_A_USER, trial.truth)
        if not self.users:
            users.take("own", "history", trial.askers.seen, items)
            users.take("test", "test", trial.truth, trial.test_items)
        users.take(name, "list", lists, items)
        # Best-sellers are the same on every page.
        if fit and candidate.model.name != "popular":
            self._add_pages(steps, trial, name, fit)
            if not trial.fold.cart_size:
                self._add_carts(steps, trial, name, fit)

    def _add_pages(self, steps: Steps, trial: Trial, name: str, fit: Fit) -> None:
        data = fit.data
        pages = steps.table(
            "pages",
            "evaluation/report/pages",
            items=trial.data.items,
            catalog=trial.catalog,
            own_items=data.items,
            pages=PAGES,
        )
        neighbors = fit.model.similar_items(steps, fit.fitted, data)
        candidates = steps.view("of_pages", "evaluation/report/neighbors", pages=pages, neighbors=neighbors)
        top_k = replace(item_rules(steps, data.source, data.encoding, trial.rules), k=ITEMS_ON_A_PAGE)
        section = _Section(steps, trial, self.pages, pages, ITEMS_ON_A_PAGE)
        section.take("own", "test", pages, data.items)
        section.take(name, "list", steps.keep_best("page_lists", candidates, top_k, ["is_fill"]), data.items)

    def _add_carts(self, steps: Steps, trial: Trial, name: str, fit: Fit) -> None:
        data = fit.data
        lines = steps.table(
            "cart_lines",
            "evaluation/report/carts",
            events=data.encoding.in_effect(steps, trial.fold.test),
            items=data.items,
            users=data.everyone.users,
            cart_size=DEFAULT_CART_SIZE,
            carts=CARTS,
        )
        carts = steps.table("carts", "evaluation/report/owners", lines=lines)
        batch = batches.carts(steps, data.encoding, carts, lines)
        top_k = eligibility(steps, data.source, batch, trial.rules.with_repeats(False), ITEMS_ON_A_PAGE)
        lists = make_lists(steps, fit.model, fit.fitted, batch, top_k)
        section = _Section(steps, trial, self.carts, carts, ITEMS_ON_A_PAGE)
        section.take("own", "test", lines, data.items)
        section.take(name, "list", steps.view("served", "evaluation/ranking/served", lists=lists), data.items)


@dataclass(frozen=True)
class _Section:
    steps: Steps
    trial: Trial
    shown: Shown
    #: (user_key, user_id)
    sampled: Relation
    most: int
    truth: Relation | None = None

    def take(self, name: str, kind: str, relation: Relation, items: Relation) -> None:
        found = self.steps.rows(
            "evaluation/report/shown",
            kind=kind,
            shown=relation,
            items=items,
            sampled=self.sampled,
            truth=self.truth,
            titles=self.trial.data.source.titles(self.steps),
            most=self.most,
        )
        for owner, rows in groupby(found.records(), itemgetter("user_id")):
            self.shown[owner][name] = list(rows)
