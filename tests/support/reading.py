"""The file readers, each giving its numbers alone."""

from lagbandit.readers import delay_column, delay_log, loss_table


def _rows_of(reader):
    return lambda *arguments, **options: reader(*arguments, **options).rows


read_delays = _rows_of(delay_column.read_delays)
read_log = _rows_of(delay_log.read_log)
read_losses = _rows_of(loss_table.read_losses)
