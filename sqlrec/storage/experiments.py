"""When the latest experiment began and ended, measured in the events and not by the clock."""

from dataclasses import replace

from sqlrec.relations import Relation
from sqlrec.storage.state import ExperimentPeriod, Moment, State
from sqlrec.storage.store import Store


def latest_moment(store: Store, facts: list[Relation]) -> Moment:
    """The newest event that some models, given by their table of facts, were built from."""
    times = [store.engine.rows(store.engine.all_rows(table)).first["latest"] for table in facts]
    return Moment(
        max((float(time) for time in times if time is not None), default=None), store.state.last_load
    )


def note_period(state: State, now: Moment) -> None:
    """Call it whenever `state.experiment` may have changed."""
    period = state.experiment_period
    if not state.experiment:
        state.experiment_period = period and replace(period, end=period.end or now)
    elif not period or period.end or period.experiment != state.experiment:
        state.experiment_period = ExperimentPeriod(state.experiment, now)
