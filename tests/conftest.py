import os

from hypothesis import HealthCheck, Phase, settings

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("hasty", settings.get_profile("seeded"), phases=[Phase.explicit, Phase.generate])
settings.load_profile("seeded")
