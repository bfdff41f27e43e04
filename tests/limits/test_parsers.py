"""The fuzzer's own entries, on a few seeded inputs each."""

import json
import subprocess
import sys
from importlib.util import find_spec
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from parsers import ENTRIES
from parsers.entry import ROOT

from redteam.base.limits import Limit, OverLimit, check_toml, parse_json


@pytest.mark.parametrize("name", ENTRIES)
def test_an_edited_sample_is_read_or_refused_in_our_words(name, tmp_path):
    entry = ENTRIES[name]
    samples = entry.samples()
    assert entry.accepts(samples[0], tmp_path)

    @settings(max_examples=15)
    @given(st.sampled_from(samples), st.lists(st.integers(0), min_size=1, max_size=3))
    def holds(data, seeds):
        for seed in seeds:
            data = entry.edited(data, Random(seed))
        entry.accepts(data, tmp_path)

    holds()


def test_the_harness_runs(tmp_path, lacking):
    if not find_spec("atheris"):
        lacking("atheris is not installed")
    options = ["exec", "--runs", "300", "--only", "json", "--out", tmp_path]
    command = [sys.executable, ROOT / "benchmarks" / "fuzz_parsers.py", *options]
    result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert (result["runs"], result["faults"]) == (300, {})
    assert 0 < result["accepted"] < 300


def depth(value):
    return 1 + max(map(depth, value), default=0) if isinstance(value, list) else 0


@given(st.recursive(st.text("[]{},.\\\"'#="), st.lists, max_leaves=8), st.integers(1, 4))
def test_only_brackets_outside_strings_count_as_depth(value, most):
    limit, text = Limit(1 << 20, 1000, most), json.dumps(value)
    for read in (lambda: parse_json(text, limit), lambda: check_toml(f"a = {text} # [[[[", limit)):
        if depth(value) > most:
            with pytest.raises(OverLimit, match="nested"):
                read()
        else:
            read()
