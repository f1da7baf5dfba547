"""Short names for learners and problems. Cells share a name only if they share the thing named."""

import polars as pl

from lagbandit.analysis import words


class Labels:
    """A parameter is spelled out where it tells cells apart, or where a reader would want it."""

    def __init__(self, summary: pl.DataFrame) -> None:
        self._schema = summary.schema
        self._horizons = {count: words.rounds(count) for count in summary["horizon"].unique()}
        self._several_roots = summary["root_seed"].n_unique() > 1
        self._parameters = [n for n in summary.columns if n.startswith(("learner.", "losses.", "delays."))]
        self.pieces = summary.select(
            "cell", *(self._piece(name).alias(f"_{name}") for name in self._parameters)
        )

    def player(self, without: str = "") -> pl.Expr:
        """Such as `skipper beta=20`. Like `game`, it needs the columns of `pieces`."""
        return self._part("learner", without)

    def game(self, without: str = "") -> pl.Expr:
        """Such as `gap, fixed d=100, K=10, T=2^16`."""
        sizes = {
            "arms": pl.format("K={}", "arms"),
            "horizon": "T=" + pl.col("horizon").replace_strict(self._horizons, return_dtype=pl.String),
        }
        if self._several_roots:
            sizes["root_seed"] = pl.format("seed={}", "root_seed")
        delays = self._part("delays", without).replace("none", "no delay")
        kept = (text for name, text in sizes.items() if name != without)
        return pl.concat_str(self._part("losses", without), delays, *kept, separator=", ")

    def _part(self, group: str, without: str) -> pl.Expr:
        pieces = (f"_{n}" for n in self._parameters if n.startswith(f"{group}.") and n != without)
        return pl.concat_str(group, *pieces, separator=" ", ignore_nulls=True)

    def _piece(self, name: str) -> pl.Expr:
        group, _, key = name.partition(".")
        value, numeric = pl.col(name), self._schema[name].is_numeric()
        text = value.cast(pl.String)
        text = text.str.strip_suffix(".0") if numeric else text
        varies = value.n_unique().over(group) > 1
        if name == "learner.scale" and numeric:
            shown = value != 1
        elif group == "learner":  # of a choice such as `cap`, only the unusual value
            shown = pl.lit(numeric) | (2 * pl.len().over(group, name) <= pl.len().over(group))
        else:
            shown = varies | (key == "d")
        if key != "path":
            return pl.when(shown).then(pl.lit(f"{key}=") + text)
        base = text.str.extract(r"([^/\\]*)$")
        return pl.when(value.n_unique().over(base) == 1).then(base).otherwise(text)
