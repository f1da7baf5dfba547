"""Describes a game in words, from its config keys."""

from lagbandit.analysis.formatting import counted
from lagbandit.search.space import Keys
from lagbandit.worlds import recipes

MOST_PHASES_TO_LIST = 12


def describe(keys: Keys) -> str:
    """Returns a sentence on the game's losses, and one on its delays."""
    horizon = keys["horizon"]
    sentences = [_describe_group(keys, group, horizon) for group in ("losses", "delays")]
    if switches := keys.get("switches"):
        sentences.append(f"The comparator may switch arms {counted(int(switches), 'time')}.")
    return " ".join(sentences)


def _describe_group(keys: Keys, group: str, horizon: int) -> str:
    name, prefix = keys[group], f"{group}."
    is_plain = not any("${" in str(value) for key, value in keys.items() if key.startswith(prefix))
    if name == "phases" and is_plain:
        cycles = recipes.parse(f"{group}.recipe", keys[f"{group}.recipe"])
        columns = min(phase.content.count(",") + 1 for cycle in cycles for phase in cycle.phases)
        rest = " A phase's last loss holds for the other arms." if columns < keys["arms"] else ""
        return _describe_recipe(group, cycles, horizon) + (rest if group == "losses" else "")
    if group == "delays" and name in ("none", "fixed") and is_plain:
        return f"Every delay is {keys['delays.d']:,}." if keys.get("delays.d") else "There is no delay."
    given = [f"{key.removeprefix(prefix)} = {value}" for key, value in keys.items() if key.startswith(prefix)]
    return f"The {group} are `{name}`{', with ' if given else ''}{' and '.join(given)}."


def _describe_recipe(group: str, cycles: tuple[recipes.RecipeCycle, ...], horizon: int) -> str:
    subject = "Feedback comes" if group == "delays" else "The arms' losses are"
    count = sum(len(cycle.phases) for cycle in cycles)
    if count > MOST_PHASES_TO_LIST:
        return f"The {group} change in {count:,} phases, which the recipe lists."
    clauses, left = list[str](), horizon
    for repeats, phases in cycles:
        rounds = min(repeats * sum(phase.rounds for phase in phases), left)
        left -= rounds
        span = f"for {_rounds(rounds)}" if left else "to the end" if clauses else "throughout"
        if len(phases) == 1:
            clauses.append(f"{_describe_phase(group, phases[0].content)} {span}")
        else:
            turns = (
                f"{_describe_phase(group, phase.content)} for {_rounds(phase.rounds)}" for phase in phases
            )
            clauses.append(f"{' and '.join(turns)}, in turn, {span}")
    return f"{subject} {'; then '.join(clauses)}."


def _describe_phase(group: str, content: str) -> str:
    if group == "losses":
        return f"({content.replace(',', ', ')})"
    if content.startswith("batch"):
        return f"in a batch every {_rounds(int(content.removeprefix('batch')))}"
    return f"{_rounds(int(content))} late" if int(content) else "at once"


def _rounds(count: int) -> str:
    return "1 round" if count == 1 else f"{count:,} rounds"
