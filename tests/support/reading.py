"""The file readers, each giving its numbers alone."""

from lagbandit.readers import delays, log, losses


def _rows_of(reader):
    return lambda *arguments, **options: reader(*arguments, **options).rows


read_delays, read_log, read_losses = map(_rows_of, (delays.read_delays, log.read_log, losses.read_losses))
