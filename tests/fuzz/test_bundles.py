"""Whatever is done to a bundle, it is refused in words with nothing stored, or else taken up whole."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import delete

import elude
from elude.core.metrics import digest_of
from elude.results.bundles.container import BadBundle
from elude_api.views.runs import RunView
from elude_store import tables
from elude_store.records import StoredRun
from tests.bundling import bundle_of, files_in, new_store, packed, rows_in, take_up
from tests.specs import small_world

SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=3), inner), max_leaves=4
)


@pytest.fixture(scope="module")
def original():
    result = elude.run(small_world(20), threads=1)
    return result, bundle_of(result)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return new_store(f"sqlite:///{tmp_path_factory.mktemp('store')}/elude.db")


def attempt(store, bundle):
    """The stored run's events, if it was accepted."""
    with suppress(BadBundle):
        run = StoredRun.get(store, take_up(store, bundle).runs[0])
        RunView.of(run.row).model_dump_json()
        assert run.row.digest == digest_of(run.metrics)
        events = list(run.events)
        with store.write(durable=False) as connection:
            connection.execute(delete(tables.runs))
        return events
    assert rows_in(store) == 0
    return None


def spliced(data, content):
    # Headers and indexes are at the two ends.
    near_an_end = st.integers(0, min(150, len(content))) | st.integers(max(0, len(content) - 600), len(content))
    start = data.draw(near_an_end | st.integers(0, len(content)))
    patch = data.draw(st.binary(min_size=1, max_size=4))
    return content[:start] + patch + content[start + data.draw(st.sampled_from([len(patch), len(patch), 0, 99])) :]


def test_the_original_is_accepted(store, original):
    assert attempt(store, original[1]) == original[0].events


@settings(max_examples=250)
@given(st.data())
def test_damaged_bytes_never_pass_for_other_data(store, original, data):
    result, bundle = original
    assert attempt(store, spliced(data, bundle)) in (None, result.events)


@settings(max_examples=150)
@given(st.data())
def test_changed_files(store, original, data):
    files = files_in(original[1])
    name = data.draw(st.sampled_from(sorted(files)))
    attempt(store, packed(files | {name: spliced(data, files[name])}))


@settings(max_examples=200)
@given(st.data())
def test_changed_values(store, original, data):
    files = files_in(original[1])
    name = data.draw(st.sampled_from([name for name in files if ".json" in name]))
    documents = holder = [json.loads(line) for line in files[name].splitlines()]
    key = data.draw(st.sampled_from(range(len(holder))))
    while isinstance(holder[key], dict | list) and holder[key] and data.draw(st.integers(0, 5)) < 5:
        holder = holder[key]
        key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
    holder[key] = data.draw(VALUES)
    attempt(store, packed(files | {name: "\n".join(map(json.dumps, documents))}))
