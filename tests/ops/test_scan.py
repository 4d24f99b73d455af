import os
import subprocess
import sys
from importlib.util import find_spec
from unittest import mock

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support.scans import CASES, assert_scans, scan_inputs

from longhop import ops


def plain_scan(*inputs):
    with mock.patch("longhop.ops.scan.has_kernel", return_value=False):
        return ops.selective_scan(*inputs)


SCANS = pytest.mark.parametrize("scan", [ops.selective_scan, plain_scan], ids=["kernel", "plain"])


@SCANS
@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_equals_the_float64_recurrence(scan, case, reverse):
    assert_scans(scan, *CASES[case], reverse)


@given(st.tuples(*(st.integers(1, n) for n in (5, 20, 70, 20))), st.integers(-8, 8), st.booleans())
def test_at_any_size(sizes, mean, reverse):
    assert_scans(ops.selective_scan, sizes, mean, 2, reverse)


@SCANS
def test_no_states_are_kept_for_the_backward_pass(scan):
    inputs, kept = scan_inputs((4, 50, 32, 16)), []
    with torch.autograd.graph.saved_tensors_hooks(lambda x: kept.append(x) or x, lambda x: x):
        scan(*inputs)
    assert sum(x.numel() for x in kept) < 4 * inputs[0].numel()  # the states would be 16


def test_half_precision_is_scanned_in_float32():
    inputs = [x.bfloat16() for x in scan_inputs((2, 300, 4, 2))]
    with torch.autocast("cpu"):
        found = ops.selective_scan(*inputs)
    assert torch.equal(found, ops.selective_scan(*(x.float() for x in inputs)))


@pytest.mark.parametrize("wrong", range(6))
def test_shapes_are_checked(wrong):
    inputs = scan_inputs((2, 3, 4, 5))
    inputs[wrong] = inputs[wrong][..., 1:]
    with pytest.raises(ValueError, match="scan"):
        ops.selective_scan(*inputs)


@pytest.mark.skipif(not find_spec("triton"), reason="needs Triton, which torch has on Linux")
@pytest.mark.parametrize("check", ["interpret", "compile"])
def test_the_triton_kernel_without_a_gpu(check, tmp_path):
    """In a process of its own, because Triton chooses its interpreter when it is imported."""
    environment = {"TRITON_INTERPRET": str(int(check == "interpret")), "TRITON_HOME": str(tmp_path)}
    environment["PYTHONPATH"] = os.pathsep.join(sys.path)
    command = [sys.executable, "-m", "support.triton_checks", check]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("triton", ["0", "1"])
@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(
    "case", [*CASES.values(), ((1200, 50, 160, 16), -3, 1)], ids=[*CASES, "zinc"]
)
def test_on_a_gpu(case, reverse, triton, monkeypatch):
    monkeypatch.setenv("LONGHOP_TRITON", triton)
    assert_scans(ops.selective_scan, *case, reverse, device="cuda")
