"""The statistics: summaries, confidence limits, verdicts, comparisons and growth."""
