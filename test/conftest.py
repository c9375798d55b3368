from fastobj_predictor import Pipeline


def pytest_sessionstart():
    """Load the kernels in a node's order: which copy of a shared loop runs, and so the last digits, depend on it."""
    Pipeline()
