"""From a learner as Python users give it, by name or as a class, to the class that plays."""

from importlib.resources import files
from typing import Any

import yaml

from lagbandit import validate
from lagbandit.cell import is_wrapper, resolve, split_base


def built_in(name: str) -> type:
    configs = {
        file.name.removesuffix(".yaml"): file for file in (files("lagbandit.conf") / "learner").iterdir()
    }
    return resolve(
        yaml.safe_load(configs[validate.choice("learner", name, configs)].read_bytes())["_target_"]
    )


def class_of(learner: str | type, params: dict[str, Any]) -> type:
    """A wrapper comes round its `base`, which is a name or a class too."""
    cls: Any = learner if isinstance(learner, type) else built_in(learner)
    if not is_wrapper(cls) or params.get("base") is None:
        return cls
    return cls.around(class_of(params["base"], split_base(params)[1]))
