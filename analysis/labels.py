"""Builds short labels for learners and problems. Cells share a label only if they share the thing named."""

import zlib
from collections.abc import Collection, Sequence

import polars as pl

from lagbandit.analysis import formatting

GROUPS = ("learner", "losses", "delays")  # each is a name with parameters
PROBLEM = ("losses", "delays", "arms", "horizon", "switches", "root_seed", "version")
RARE = ("root_seed", "version")  # named only where they vary
LONGEST_VALUE = 40  # characters of a parameter's value that a name spells out

SHORT_NAMES = formatting.LETTERS | {"root_seed": "seed"}

# A parameter that is called like one of these goes by its full name.
_KEYS = ("switches", "instance", "seed", "version")


class Labels:
    """Gives the expressions that label a sweep's cells. The expressions read the columns of `pieces`.

    A label spells out a parameter if that tells cells apart, or if a reader would want to know it.
    """

    def __init__(self, summary: pl.DataFrame, plan: pl.DataFrame) -> None:
        """`summary` and `plan` each have a row for each cell, in the same order."""
        self._schema = summary.schema
        self._horizons = {count: formatting.rounds(count) for count in summary["horizon"].unique()}
        self._several_roots = summary["root_seed"].n_unique() > 1
        self._has_switches = (summary["switches"] > 0).any()
        self.parameters = [n for n in summary.columns if n.partition(".")[0] in GROUPS and "." in n]
        # A world, such as a log of plays, may set the delays itself.
        is_delayed = (pl.col("total_delay") > 0).any().over("losses", "delays")
        none = pl.when(is_delayed).then(pl.lit("its own delays")).otherwise(pl.lit("no delay"))
        self.pieces = summary.select(
            "cell",
            pl.when(delays="none").then(none).otherwise("delays").alias("_delays"),
            *(self._short(name).alias(f"_value_{name}") for name in self.parameters),
            *(self._worth_naming(name).alias(f"_named_{name}") for name in self.parameters),
        ).hstack(
            plan.with_row_index("row").select(
                version=_version("problem_content", "losses", "delays"),
                _learner_version=_version("learner_content", "learner"),
            )
        )

    def learner(self, without: str = "") -> pl.Expr:
        """Returns a label such as `skipper beta=20`, leaving out the parameter `without`."""
        return self.part("learner", [without])

    def problem(self, without: str = "") -> pl.Expr:
        """Returns a label such as `gap, fixed d=100, K=10, T=2^16`, leaving out the column `without`."""
        hidden = [without] if self._several_roots else [without, "root_seed"]
        parts = (self.part(n, hidden) for n in PROBLEM if n not in hidden)
        return pl.concat_str(parts, separator=", ", ignore_nulls=True)

    def part(self, column: str, without: Collection[str] = ()) -> pl.Expr:
        """Returns one part of a label, such as `K=10`, `d=100` or, for one of GROUPS, `fixed d=100`."""
        if column in GROUPS:
            own = (n for n in self.parameters if n.startswith(f"{column}.") and n not in without)
            pieces: list[pl.Expr] = [pl.when(f"_named_{name}").then(self.part(name)) for name in own]
            if column == "learner":
                pieces.append(pl.format("version={}", "_learner_version"))
            family = "_delays" if column == "delays" else column
            return pl.concat_str(family, *pieces, separator=" ", ignore_nulls=True)
        if column == "switches" and not self._has_switches:
            return pl.lit(None, pl.String).alias(column)
        key = SHORT_NAMES.get(column) or column.rpartition(".")[2]
        if key in _KEYS and column in self.parameters:
            key = column
        return self.value(column) if key == "path" else pl.lit(f"{key}=") + self.value(column)

    def advice_on_clash(self, column: str) -> str:
        """Returns a sentence on how to name the parameter that is called like this column, if one is."""
        clashes = [name for name in self.parameters if name.partition(".")[2] == column]
        return f"Write {clashes[0]} for the parameter of that name." if clashes else ""

    def value(self, column: str) -> pl.Expr:
        """Returns a column as short text, such as `100` or `2^16`."""
        if column == "horizon":
            return pl.col("horizon").replace_strict(self._horizons, return_dtype=pl.String)
        return pl.col(f"_value_{column}" if column in self.parameters else column).cast(pl.String)

    def _short(self, name: str) -> pl.Expr:
        """Returns a parameter as text. A long value is cut to its start, followed by a serial number."""
        text = pl.col(name).cast(pl.String)
        if self._schema[name].is_float():  # to three digits, unless two values would then look alike
            brief = pl.col(name).round_sig_figs(3)
            fits = (text.str.len_chars() > 9) & (pl.col(name).n_unique().over(brief) == 1)
            return (
                pl.when(fits & (pl.col(name) % 1 != 0))
                .then(brief.cast(pl.String))
                .otherwise(text)
                .str.strip_suffix(".0")
            )
        if name.endswith(".path"):
            base = text.str.extract(r"([^/\\]*)$")
            return pl.when(text.n_unique().over(base) == 1).then(base).otherwise(text)
        text = pl.when(text.str.contains(r"^[\[{]")).then(text.str.replace_all(", ", ",")).otherwise(text)
        long = pl.when(text.str.len_chars() > LONGEST_VALUE).then(text)
        return pl.coalesce(pl.format("{}...#{}", long.str.head(12), long.rank("dense")), text)

    def _worth_naming(self, name: str) -> pl.Expr:
        """Returns whether each cell's label spells out this parameter."""
        group, _, key = name.partition(".")
        value, numeric = pl.col(name), self._schema[name].is_numeric()
        if name == "learner.scale" and numeric:
            return value != 1
        varies = value.n_unique().over(group) > 1
        if group != "learner":
            return varies | (key in ("d", "path"))
        if numeric:  # a number that theory would tune was set by hand
            return varies | (f"tuned.{key}" in self._schema)
        return 2 * pl.len().over(group, name) <= pl.len().over(group)  # of a choice, only the unusual value


def _version(content: str, *groups: str) -> pl.Expr:
    """Returns the version (1 is the oldest) of a file or class that was edited between sweeps.

    The version is null if the file or class never changed. A plan of several sweeps lists the latest first.
    """
    same = [*groups, *(f"{group}_params" for group in groups)]
    number = pl.col("row").min().over(*same, content).rank("dense", descending=True).over(same)
    return pl.when(pl.col(content).n_unique().over(same) > 1).then(number)


def common(labels: Sequence[str]) -> tuple[str, list[str]]:
    """Returns the parts that all the labels share, such as `K=10`, and the rest of each label."""
    parts = [label.split(", ") for label in labels]
    shared = [part for part in parts[0] if len(labels) > 1 and all(part in others for others in parts)]
    rest = [", ".join(part for part in own if part not in shared) for own in parts]
    return (", ".join(shared), rest) if len(set(rest)) == len(set(labels)) else ("", list(labels))


def shortened(name: str, length: int = 160) -> str:
    """Returns a name on one line. A long name keeps its two ends, with a checksum between them."""
    name = formatting.line(name)
    if len(name) <= length:
        return name
    end = (length - 12) // 2
    return f"{name[:end]}..{zlib.crc32(name.encode()):08x}..{name[-end:]}"
