"""Who was fitted, and sentences on whatever a reader must know before trusting a mean."""

from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from heartlock.analysis.behaviour.course import fewest_answers
from heartlock.analysis.behaviour.fitting.estimates import Estimates
from heartlock.analysis.behaviour.fitting.hierarchical import FEWEST_SERIES
from heartlock.analysis.behaviour.models.definition import Task
from heartlock.analysis.behaviour.settings import BehaviourSettings
from heartlock.analysis.behaviour.summaries import FEWEST_COINS, too_few_coins

MOST_NAMED = 12
MANY_MISSES = 0.2
ONE_SIDED = 0.95


def participant_table(course: pd.DataFrame) -> pd.DataFrame:
    """A row per participant. A miss counts as wrong."""
    people = course.assign(correct=course["correct"].fillna(0)).groupby(
        "participant", observed=True
    )
    table = people.agg(
        trials=("trial", "size"),
        answers=("chose_1", "count"),
        fitted_answers=("fitted", "sum"),
        fitted=("fitted", "any"),
        accuracy=("correct", "mean"),
    )
    if "response_time" in course:
        table["median_response_time"] = people["response_time"].median()
    return table.reset_index().astype({"participant": str})


def on_the_data(
    course: pd.DataFrame, people: pd.DataFrame, task: Task, settings: BehaviourSettings
) -> Iterator[str]:
    """Who and what was left out of the fits, and who was kept in but looks odd."""
    fitted = people[people["fitted"]]
    if len(few := people[~people["fitted"]]):
        blocks = f", in blocks of at least {settings.fewest_block_answers}" * (task == "weather")
        yield (
            f"Not fitted{', and left out of every mean' * bool(len(fitted))}: participant "
            + _listed(f"{row.participant} ({row.answers} answers)" for row in few.itertuples())
            + f". A fit needs {fewest_answers(task, settings)} answers{blocks}."
        )
    kept = course[course["participant"].isin(fitted["participant"])]
    spells = kept.groupby("spell").agg({"participant": "first", "block": "first", "fitted": "any"})
    if task == "weather" and len(short := spells[~spells["fitted"]]):
        yield (
            f"Blocks with fewer than {settings.fewest_block_answers} answers were not fitted: "
            + _listed(f"block {row.block} of {row.participant}" for row in short.itertuples())
            + "."
        )
    share = kept.groupby("participant", observed=True)["chose_1"].mean()
    missing = fitted["answers"] < (1 - MANY_MISSES) * fitted["trials"]
    oddities = {
        f"missed over {MANY_MISSES:.0%} of trials": fitted["participant"][missing],
        f"gave one answer on over {ONE_SIDED:.0%} of trials": share.index[
            (share > ONE_SIDED) | (share < 1 - ONE_SIDED)
        ],
        "started the task more than once, and learning starts afresh each time": kept[
            "participant"
        ][kept["sitting"] > 1].unique(),
    }
    if task == "coins":
        for visibility, few_coins in too_few_coins(kept).items():
            if few_coins.any():
                yield (
                    f"Participant {_listed(few_coins.index[few_coins])} saw fewer than "
                    f"{FEWEST_COINS} {visibility} coins. Their {visibility} parameters are "
                    "arbitrary, and are left out of means and tests."
                )
    for oddity, who in oddities.items():
        if len(who):
            yield f"Participant {_listed(who)} {oddity}. They are included."
    if "timing_ok" in course and (mistimed := (course["timing_ok"] == 0).sum()):
        yield (
            f"On {mistimed} trials the coin lasted too long or too short. They are left out of "
            "switching and discrimination. The models keep them, as the participant learned from "
            "them."
        )


def on_the_fits(fits: Sequence[Estimates], used: Estimates, owners: pd.Series) -> Iterator[str]:
    """Parameters at a bound, and hierarchical fits that did not settle."""
    bound = [
        f"{parameter.name} for participant {_listed(owners[column].unique())}"
        for parameter, column in zip(used.model.free, used.at_bound.T, strict=True)
        if column.any()
    ]
    if bound:
        yield (
            f"At a bound in model {used.model.name}: {'; '.join(bound)}. Such values are poorly "
            "determined. They are included, and marked in the column at_bound of the parameters."
        )
    if used.population and not used.population.iterations:
        yield (
            f"A population cannot be estimated from fewer than {FEWEST_SERIES} sets of parameters. "
            "Typical values, with twice their usual spread, serve as the prior."
        )
    for fit in fits:
        if fit.population and not fit.population.converged:
            yield (
                f"The hierarchical fit of model {fit.model.name} had not converged after "
                f"{fit.population.iterations} iterations. Its figures are those of the last."
            )


def _listed(names: Iterable[object]) -> str:
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - MOST_NAMED} more" if len(texts) > MOST_NAMED else ""
    return ", ".join(texts[:MOST_NAMED]) + rest
