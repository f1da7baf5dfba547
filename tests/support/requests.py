from lagbandit.config.request import Arguments, read_request


def request_of(overrides, config_dirs=(), **options):
    return read_request("run", Arguments(overrides, config_dirs), **options)
