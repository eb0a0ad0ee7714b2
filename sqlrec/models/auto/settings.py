"""What `auto` chooses: the signals' settings, a weight for each term, and a power for each feature of an item."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from sqlrec.dialects import Sql
from sqlrec.errors import SqlrecError, unknown
from sqlrec.models.ease import EaseSettings
from sqlrec.models.sequence import SequenceSettings
from sqlrec.settings import setting

#: What the models that the setting `signals` names are called in terms, in its order.
OWN_SIGNALS = ("own1", "own2", "own3", "own4")
#: The signals from item to item, and the shapes that each is tried in. sql/macros/blend.sql has the formulas.
SHAPES = {
    "ease": ("", "sharp", "niche", "broad"),
    "graph": ("", "sharp", "niche", "broad"),
    "walk": ("", "broad"),
    "lately": ("", "broad"),
    "together": ("", "sharp", "niche", "broad"),
    "sequence": ("", "broad"),
    "next": ("", "sharp", "broad"),
    "onward": ("", "broad"),
    "content": ("", "sharp"),
    "meaning": ("", "sharp"),
    "repeats": ("",),
    **dict.fromkeys(OWN_SIGNALS, ("", "sharp")),
}
VIEWS = ("all", "latest", "recent", "frequent", "short", "habit")
#: Each pair has one route between them in sql/macros/blend.sql, so a blend has only one of the two.
RIVAL_ROUTES = (("latest", "short"), ("similar_users", "habit"))
#: What the view `habit` is learned from. sql/models/auto/habits.sql has the formulas.
HABIT_FEATURES = (
    *("item_count", "steps_back", "is_latest", "time_back"),
    *("length", "steps", "top_count", "mean_count", "latest_count"),
)
#: Signals that do not go through the items of the history.
OTHER_SIGNALS = ("similar_users", "friends", "trending")
#: Each trend's half-life, as a multiple of trend_days.
TRENDS = {"short_trend": 0.25, "trend": 1.0, "long_trend": 4.0}
TIMED_FEATURES = (*TRENDS, "age")
#: With the signal that each is measured on.
LINK_FEATURES = {"inflow": "graph", "cohesion": "graph", "predictability": "ease"}
ITEM_FEATURES = ("popularity", "extremity", "repurchase", *LINK_FEATURES, *TIMED_FEATURES)
USUAL_TREND_DAYS = 14.0
USUAL_DEGREE_POWER = 0.6
USUAL_LATEST_DECAY = 0.5
USUAL_RECENT_DECAY = 0.9
LARGEST_WEIGHT = 100
LARGEST_POWER = 4
#: The funnel's stages, besides those of single event types. sql/models/auto/funnel/ has the terms' formulas.
STAGES = ("target", "touched", "intent", "browsing")
#: Terms that lead from an item at a stage to others, and terms that speak for the item itself.
FLOW_TERMS = ("blend", "links")
TIMED_OWN_TERMS = ("last_day", "last_week", "last_month", "latest")
OWN_TERMS = ("own", "repeated", "breadth", "conversion", "popularity", *TIMED_OWN_TERMS)


@dataclass(frozen=True)
class Term:
    name: Sql
    signal: Sql
    shape: Sql
    view: Sql

    @property
    def route(self) -> str:
        """How it reaches a candidate: through a view of the history, through other users or through the trend."""
        return str(self.signal if self.signal in OTHER_SIGNALS else self.view)


def _term(signal: str, shape: str, view: str) -> Term:
    name = "_".join(part for part in (signal, shape, view) if part not in ("", "all"))
    return Term(Sql(name), Sql(signal), Sql(shape), Sql(view))


TERMS: dict[str, Term] = {
    term.name: term
    for term in [
        *(_term(signal, shape, view) for signal in SHAPES for shape in SHAPES[signal] for view in VIEWS[:-1]),
        _term("repeats", "", "habit"),
        *(_term(signal, "", "all") for signal in OTHER_SIGNALS),
    ]
}
#: A cart has no order and no owner, and only its contents may lead to an item.
CART_TERMS = [
    name
    for name, term in TERMS.items()
    if term.signal in ("ease", "graph", "together", "content", "meaning", *OWN_SIGNALS) and term.view == "all"
]

#: For data too small to validate on. Terms that the data does not support are left out.
FIXED_WEIGHTS = {
    "graph": 1.0,
    "graph_latest": 0.25,
    "sequence_latest": 0.25,
    "content": 0.1,
    "meaning": 0.1,
    "friends": 0.1,
    "repeats": 1.0,
    "repeats_frequent": 2.0,
    **dict.fromkeys(OWN_SIGNALS, 0.5),
}
FIXED_CART_WEIGHTS = {"together": 1.0, "graph": 0.25, "content": 0.1}
#: This makes the graph as wary of best-sellers as cosine is: a carrier bag is not like pasta.
FIXED_BOOSTS = {"popularity": -0.2}
FIXED_FUNNEL = {
    "touched": {"conversion": 0.5},
    "intent": {"links": 0.5, "own": 4.0, "last_week": 2.0},
    "browsing": {"links": 0.25, "own": 1.0, "last_week": 1.0},
}
FIXED_FUNNEL_BOOST = 0.5


@dataclass(frozen=True)
class AutoSettings:
    weights: dict[str, float] = setting({}, "A weight for each term. Given these, nothing is validated.")
    boosts: dict[str, float] = setting({}, "With weights: a power for each feature of an item.")
    repeat_boosts: dict[str, float] = setting({}, "With weights: further powers, for the terms of repeats.")
    habits: dict[str, float] = setting({}, "With weights: a power for each feature of the view habit.")
    length_powers: dict[str, float] = setting(
        {}, "With weights: how each view grows with a history's length."
    )
    cart_weights: dict[str, float] = setting({}, "With weights: those that score a cart, if they differ.")
    cart_boosts: dict[str, float] = setting({}, "With cart_weights: the boosts that go with them.")
    funnel: dict[str, dict[str, float]] = setting({}, "For each stage before the target, its terms' weights.")
    funnel_boost: float = setting(0.0, "With funnel: the power of an item's conversion rate.", low=-2, high=2)
    horizon_days: float | None = setting(
        None, "How long a list is served before the next build. Default: from the data.", low=0.001
    )
    signals: list[str] = setting([], "Other models to blend in, such as your own.")
    as_popular: bool = setting(False, "List best-sellers, and use the blend only for similar items.")
    trend_days: float | None = setting(None, "The half-life of trends. Default: from the data.", low=1e-6)
    latest_decay: float | None = setting(
        None,
        "In the view latest, what each step back multiplies by. Default: 0.5, or as learned.",
        low=0.01,
        high=1,
    )
    recent_decay: float | None = setting(
        None, "The same for the view recent. Default: 0.9, or as learned.", low=0.01, high=1
    )
    likeness_power: float | None = setting(
        None,
        "A similar user weighs their likeness to this power. Default: 1, or as learned.",
        low=0.1,
        high=4,
    )
    ease_ridge: float = setting(EaseSettings.ridge, "The ridge of ease.", low=0.001)
    ease_dropout: float = setting(EaseSettings.dropout, "The dropout of ease.", low=0, high=100)
    ease_degree_power: float = setting(EaseSettings.degree_power, "Its degree_power.", low=0, high=2)
    ease_popularity_power: float = setting(
        EaseSettings.popularity_power, "Its popularity_power.", low=0, high=1
    )
    graph_from_power: float = setting(0.55, "The from_power of the graph.", low=0, high=2)
    graph_to_power: float = setting(0.3, "Its to_power.", low=0, high=2)
    graph_degree_power: float | None = setting(
        None, "Its degree_power. Default: 0.6, or as learned.", low=0, high=2
    )
    sequence_window: int = setting(SequenceSettings.window, "The window of sequence.", low=1, high=50)
    sequence_backward: float = setting(SequenceSettings.backward, "Its backward.", low=0, high=1)

    @property
    def own_signals(self) -> dict[str, str]:
        """The model behind each of OWN_SIGNALS that is in use."""
        return dict(zip(OWN_SIGNALS, self.signals, strict=False))

    @property
    def degree_power(self) -> float:
        return USUAL_DEGREE_POWER if self.graph_degree_power is None else self.graph_degree_power

    def check(self) -> None:
        if len(self.signals) > len(OWN_SIGNALS):
            raise SqlrecError(
                f"signals can name up to {len(OWN_SIGNALS)} models. Merge some with an ensemble."
            )
        _check_blend("", self.weights, self.boosts | self.repeat_boosts, TERMS)
        _check_blend("cart_", self.cart_weights, self.cart_boosts, CART_TERMS)
        for kind, powers, known in (
            ("feature in habits", self.habits, HABIT_FEATURES),
            ("view in length_powers", self.length_powers, (*VIEWS[1:-1], "similar_users", "trending")),
        ):
            for name, power in powers.items():
                if name not in known:
                    raise unknown(kind, name, known)
                if not abs(power) <= LARGEST_POWER:
                    raise SqlrecError(
                        f"The power of {name} must be from -{LARGEST_POWER} to {LARGEST_POWER}."
                    )
        for rivals in RIVAL_ROUTES:
            if set(rivals) <= {TERMS[name].route for name in self.weights}:
                raise SqlrecError(f"weights can have terms with {' or with '.join(rivals)}, but not both.")
        for term in (term for weights in self.funnel.values() for term in weights):
            if term not in FLOW_TERMS + OWN_TERMS:
                raise unknown("term in funnel", term, FLOW_TERMS + OWN_TERMS)
        if self.cart_weights and not self.weights:
            raise SqlrecError("cart_weights are learned together with weights. Set weights too.")

    def for_carts(self) -> "AutoSettings":
        return replace(
            self, weights=self.cart_weights, boosts=self.cart_boosts, length_powers={}, as_popular=False
        )


def _check_blend(
    prefix: str, weights: Mapping[str, float], boosts: Mapping[str, float], terms: Collection[str]
) -> None:
    for name, weight in weights.items():
        if name not in terms:
            raise unknown(f"term in {prefix}weights", name, terms)
        if not 0 < weight <= LARGEST_WEIGHT:
            raise SqlrecError(f"The weight of {name} must be above 0 and at most {LARGEST_WEIGHT}.")
    for name in boosts:
        if name not in ITEM_FEATURES:
            raise unknown(f"feature in {prefix}boosts", name, ITEM_FEATURES)
    if boosts and not weights:
        raise SqlrecError(f"{prefix}boosts are learned together with {prefix}weights. Set both, or neither.")


def supported(weights: Mapping[str, float], parts: Collection[str]) -> dict[str, float]:
    """The terms whose signal and view are among `parts`. Where ease cannot run, the graph stands in for it."""
    kept: dict[str, float] = {}
    for name, weight in weights.items():
        term = TERMS[name if "ease" in parts else name.replace("ease", "graph")]
        if term.signal in parts and term.view in parts:
            kept[str(term.name)] = kept.get(term.name, 0) + weight
    return kept
