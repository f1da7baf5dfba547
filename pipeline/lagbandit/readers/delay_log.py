"""Reads `delays=log`: the times of actions and of their feedback, which give delays in rounds."""

from lagbandit.errors import InputError
from lagbandit.readers.file_formats import open_table
from lagbandit.readers.input_file import InputFile, reader
from lagbandit.readers.log_times import LogTimes, TimeOptions, delays_in_rounds
from lagbandit.readers.raw_table import Column
from lagbandit.worlds.from_files import DelayColumn


@reader("delays")
def read_log(
    file: InputFile,
    action: Column,
    feedback: Column | None = None,
    negative: str = "refuse",
    untimed: str = "refuse",
    elapsed: Column | None = None,
    end_of_day: bool = False,
    complete: bool = False,
) -> DelayColumn:
    """Delays from a log of yours, which says when each action was taken and when its feedback came.

    Rounds are the actions in time order, ties in file order. A round's delay is the number of later
    actions taken strictly before its feedback, or `NEVER` if the feedback time is missing.
    """
    options = TimeOptions(file, action, feedback, elapsed, negative, untimed, end_of_day, complete)
    if not options.has_feedback:
        raise InputError(
            "delays=log needs delays.feedback, the column of the times of feedback, or delays.elapsed, the "
            "column of the waits."
        )
    with open_table(file, options.columns) as table:
        log = LogTimes(table, options)
        rows = log.without_early_feedback(log.sorted_by_action(log.rows))
    times = log.times_of(rows)
    column = DelayColumn(delays_in_rounds(rows))
    column.times = times
    return column
