"""A reproducer's script exits with 1 in torch or onnxruntime while the fault is there, and with 0 once it is mended."""
import runpy
import shutil
import subprocess
import sys

import numpy as np
import onnx
import onnx.parser
import pytest


def fx(lines, inputs='x: "f32[4, 4]", y: "f32[4, 4]"'):
    return f"def forward(self, {inputs}):\n" + "".join(f"    {line.strip()}\n" for line in lines.split(";"))


def module(activation):
    return ("GraphModule(\n  (fc): Linear(in_features=4, out_features=4, bias=True)\n)\n\n"
            + fx(f"fc = self.fc(x); r = torch.{activation}(fc); return r"))


def model(body, weight=None):
    parsed = onnx.parser.parse_model(
        f'<ir_version: 9, opset_import: ["" : 18]> g (float[N, 128] x) => (float[N, 128] r) {{ {body} }}')
    if weight is not None:
        parsed.graph.initializer.append(onnx.numpy_helper.from_array(weight, "w"))
    return parsed.SerializeToString()


WEIGHT = np.random.default_rng(0).standard_normal((128, 128)).astype(np.float32) / 10
HALF, SYMBOLIC, LARGE = 'x: "bf16[40, 8]"', 's0: "Sym(s0)", x: "f32[s0, 4]"', 'x: "f32[128, 128]"'
# The earlier graph, the later one, and what the script must print.
FAULTS = {
    "a bound": (fx("r = torch.clamp(x, 0, 6); return r"), fx("r = torch.relu(x); return r"), "output 0"),
    "a small epsilon": (fx("a = x * x; b = a + 1e-6; r = b.rsqrt(); return r"),
                        fx("a = x * x; r = a.rsqrt(); return r"), "output 0"),
    "a lost write": (fx("u = y.add_(x); r = x.sin(); return r"), fx("r = x.sin(); return r"), "y after the call"),
    "a view that raises": (fx("t = x.t(); r = t.reshape(16); return r"), fx("t = x.t(); r = t.view(16); return r"),
                           "raises"),
    "a module's weights": (module("relu"), module("abs"), "output 0"),
    "bf16": (fx("r = x.softmax(0); return r", HALF), fx("r = x.softmax(1); return r", HALF), "output 0"),
    "a size as an input": (fx("r = x / s0; return r", SYMBOLIC), fx("r = x / 4; return r", SYMBOLIC), "output 0"),
    "a large input": (fx("r = x @ x; return r", LARGE), fx("r = x * x; return r", LARGE), "output 0"),
    "an axis": (model("r = Softmax<axis=0>(x)"), model("r = Softmax<axis=1>(x)"), "output 0"),
    "a large weight": (model("r = MatMul(x, w)", WEIGHT), model("r = Gemm<transB=1>(x, w)", WEIGHT), "output 0"),
}


def script_for(fuselens, folder, fault):
    paths = []
    for name, dump in zip(("0_input", "1_pass"), FAULTS[fault]):
        paths.append(folder / (name + (".onnx" if isinstance(dump, bytes) else ".py")))
        paths[-1].write_bytes(dump if isinstance(dump, bytes) else dump.encode())
    return fuselens.json("reduce", *paths, "-o", folder / "out", exits=(1,))["script"]


@pytest.mark.parametrize("fault", FAULTS)
def test_the_script_shows_the_fault_until_it_is_mended(fuselens, tmp_path, capsys, monkeypatch, fault):
    path = script_for(fuselens, tmp_path, fault)
    monkeypatch.setattr(sys, "argv", [path])
    main = runpy.run_path(path)["main"]
    assert main() == 1
    assert FAULTS[fault][2] in capsys.readouterr().out
    main.__globals__["after"] = main.__globals__["before"]
    assert main() == 0


def test_the_script_runs_without_its_folder(fuselens, tmp_path):
    alone = shutil.copy(script_for(fuselens, tmp_path, "a large weight"), tmp_path / "alone.py")
    done = subprocess.run([sys.executable, alone], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (1, "")
    assert "elements differ" in done.stdout
