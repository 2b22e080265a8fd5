"""ONNX's own node tests, at the newest opsets: each is computed right or refused, and raises no false alarm."""
import re
import warnings

import numpy
import onnx
from onnx.backend.test.case.node import collect_testcases

# The int8 QLinearMatMul cases expect an overflow to wrap, where the operator's specification saturates.
LEFT_OUT = r"_expanded|qlinearmatmul_.D_int8"


def as_array(value):
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def problem_with(fuselens, folder, case):
    """Empty if it is right, and None if it is refused."""
    inputs, outputs = ([as_array(value) for value in values] for values in case.data_sets[0])
    if not all(getattr(value, "dtype", object) != object for value in inputs + outputs):
        return None
    onnx.save(case.model, folder / "model.onnx")
    for index, value in enumerate(inputs):
        onnx.save_tensor(onnx.numpy_helper.from_array(numpy.asarray(value)), folder / f"input_{index}.pb")
    report = fuselens.json("lint", folder / "model.onnx", exits=(0, 1))
    alarms = [finding["message"] for finding in report["diagnostics"]
              if finding["rule"] not in ("dead-node", "unknown-op")]
    if alarms:
        return alarms[0]
    done = fuselens("eval", folder / "model.onnx", "--inputs", folder, "--save", folder, exits=(0, 3))
    if done.returncode == 3:
        return None
    for index, want in enumerate(outputs):
        got = numpy.load(folder / f"output_{index}.npy")
        tolerance = 1e-2 if want.dtype.itemsize == 2 else 1e-3
        if got.shape != want.shape or not numpy.allclose(got.astype(float), want.astype(float), tolerance,
                                                         tolerance / 50, equal_nan=True):
            return f"output {index} differs"
    return ""


def test_node_cases(fuselens, tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cases = [case for case in collect_testcases(None) if not re.search(LEFT_OUT, case.name)]
    problems = {}
    for case in cases:
        (tmp_path / case.name).mkdir()
        problems[case.name] = problem_with(fuselens, tmp_path / case.name, case)
    assert "\n".join(f"{name}: {problem}" for name, problem in problems.items() if problem) == ""
    assert list(problems.values()).count("") >= 1050
