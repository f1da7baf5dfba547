"""Reads losses, delays and logs from users' files. docs/reference/input-files.md describes what is accepted.

There is a reader for each config option: `loss_table` (with `long_table`), `play_log`, `delay_column`,
`delay_table` and `delay_log`. Each takes an `InputFile` through three steps:

1. `file_formats` opens the file as a `RawTable`. Text is split by `delimited_text`. In text and in sheets,
   `header` finds the column names, and `layout` leaves out the titles and notes.
2. The user names the columns to read. Otherwise `data_columns` tells data from an index, and `wide_table`
   asks if the rest may not all be arms.
3. `fields` and `times` turn the fields of those columns into numbers, arms and times. `outliers` and
   `time_units` ask about numbers that may not mean what they say.

A log takes more steps, which are in the `log_` modules: its times, arms and outcomes, and rows that are not
one play each. `play_log` puts them together, and hands the result to `lagbandit.logs`.
"""
