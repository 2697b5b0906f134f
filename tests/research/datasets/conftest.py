import json

import pytest

from stepline.research.datasets.loading import DataSet
from stepline.research.datasets.sources import DataSettings
from tests.research.datasets.source_files import FILES


@pytest.fixture
def read(tmp_path):
    """Writes a source's files and reads them. In `changes`, None leaves a file out."""

    def read(source, changes=None, save=str.encode):
        for name, content in (FILES[source] | (changes or {})).items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            if content is not None:
                path.write_bytes(save(content if isinstance(content, str) else json.dumps(content)))
        return DataSet(DataSettings(source=source), tmp_path).videos

    return read
