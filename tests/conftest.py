import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=30, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption(
        "--seed", type=int, default=0, help="for the studies' tests, which must pass on any seed"
    )


@pytest.fixture(scope="session")
def fresh_seed(request):
    return request.config.getoption("--seed")
