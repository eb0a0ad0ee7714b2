"""`recommend_user` and `recommend_cart`: the steps of `recommend`, kept in the database as functions."""

import copy
import logging
from dataclasses import replace

from sqlrec.commands.answers import from_copy
from sqlrec.commands.answers.context import ServingContext
from sqlrec.commands.answers.options import USUAL
from sqlrec.commands.builds import copy_carts
from sqlrec.commands.locating import open_source
from sqlrec.commands.session import Session
from sqlrec.config import Experiment
from sqlrec.dialects import Sql
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.execution.engine import Engine
from sqlrec.execution.functions import CART, LENGTH, NAMES, USER, Function
from sqlrec.execution.inline import Inline
from sqlrec.pipeline.lists import eligibility
from sqlrec.placement import LONGEST_LIST
from sqlrec.relations import Statement
from sqlrec.storage.results import arm_limits
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")


def publish(session: Session, store: Store) -> None:
    """Bring the functions in line with what is served. Call it last while publishing."""
    if not (engine := store.engine.inside_functions()):
        return
    inside, functions = _inside(store, engine), []
    try:
        if store.state.models:
            functions = [_function(session, inside, parameter) for parameter in NAMES]
    except EngineError:
        raise
    except SqlrecError as error:
        log.warning("There are no SQL functions for this model. %s", error)
    _put(store.engine, functions)


def publish_in_copy(store: Store, cap: int | None) -> None:
    """A published copy has no histories, so its functions read stored lists."""
    store = _inside(store, store.engine.inside_functions())
    engine, state = store.engine, store.state
    cart = engine.render(
        "snapshot/cart",
        given=engine.render("serve/given", given=CART),
        links=engine.published(copy_carts.LINKS),
        items=engine.published(copy_carts.ITEMS),
        model=state.default_model,
        cap=cap,
        titles=from_copy.titles_of(store),
    )
    selects = {
        USER: _body(engine, [from_copy.stored_lists(store, [_as_text(engine)], USUAL)], state.experiment),
        CART: _body(engine, [cart], None),
    }
    _put(engine, [Function(parameter, select, Sql("varchar")) for parameter, select in selects.items()])


def _inside(store: Store, engine: Engine | None) -> Store:
    inside = copy.copy(store)
    inside.engine = engine or store.engine
    return inside


def _as_text(engine: Engine) -> Statement:
    return engine.render("functions/as_text", value=USER)


def _put(engine: Engine, functions: list[Function]) -> None:
    """Those that are not among `functions` are dropped."""
    existing, wanted = engine.functions(), {function.parameter: function for function in functions}
    for parameter, name in NAMES.items():
        if not existing.get(name, True):
            log.warning(
                "%s already has a function %s that sqlrec did not make, so it is left alone.",
                engine.label,
                name,
            )
        elif parameter in wanted or name in existing:
            engine.put_function(name, wanted.get(parameter))


def _body(engine: Engine, lists: list[Statement], experiment: Experiment | None) -> Statement:
    """`lists` has a SELECT for each model that may be the one asked."""
    every = engine.subquery("results/union", parts=lists)
    return engine.render(
        "functions/body", lists=every, n=LENGTH, user=_as_text(engine), experiment=arm_limits(experiment)
    )


def _function(session: Session, store: Store, parameter: Sql) -> Function:
    state, engine = store.state, store.engine
    experiment = state.experiment if parameter == USER else None
    names = list(experiment.arms) if experiment else [state.default_model or ""]
    select = _body(engine, [_list(session, store, name, parameter) for name in names], experiment)
    items = store.tables_of(state.models[names[0]])["items"]
    return Function(parameter, select, Sql(engine.columns(items)["item_id"]))


def _list(session: Session, store: Store, model: str, parameter: Sql) -> Statement:
    steps, state = Inline(store.engine.dialect), store.state
    source = open_source(steps, store, state.source)
    repeats = False if parameter == CART else None
    context = ServingContext.of(session, store, steps, source, state.models[model], state.rules, repeats)
    batch = context.cart(CART) if parameter == CART else context.user(_as_text(store.engine))
    length = steps.render("functions/length", n=LENGTH, low=1, high=LONGEST_LIST)
    top_k = replace(eligibility(steps, source, batch, context.rules, 1), k=length)
    lists = context.lists(context.page(USUAL), batch, top_k=top_k, reasons=False)
    return steps.select(
        "functions/list", model=model, lists=lists, items=context.encoding.items, titles=context.titles()
    )
