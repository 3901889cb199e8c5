import pytest
from support import harness, sources


@pytest.fixture
def work(tmp_path):
    return harness.Workspace(tmp_path)


@pytest.fixture
def real_data():
    if not sources.data_folder():
        pytest.skip("GTRACE_TEST_DATA does not name the folder of published traces")
    return sources


@pytest.fixture
def unsanitized():
    if harness.SANITIZER != "none":
        pytest.skip("needs a build without sanitizers")
