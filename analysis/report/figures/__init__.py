"""The figures. seaborn draws them on Matplotlib's axes, from means and intervals that are already computed.

- Which to draw: `for_report`, `for_ledger`, and `plot` for `Results.plot`.
- One kind each: `regret_curves`, `comparisons`, `tightness`, `bound_parts` and `tails`.
- Shared parts: `design`, `style`, `fonts`, `chart`, `scales`, `line_plots`, `dot_plots` and `curve_data`.

The code calls seaborn's axes-level functions. Its figure-level ones open a figure in the user's pyplot, and
`seaborn.objects` takes four times as long. Matplotlib adds the bands and error bars, because the axes-level
functions can draw only intervals that they estimate themselves.
"""
