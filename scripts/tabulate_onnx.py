#!/usr/bin/env python3
"""Usage: scripts/tabulate_onnx.py > resources/tables/onnx.txt

Remakes the table of what each version of each standard ONNX operator takes and gives. Needs onnx.
"""
from typing import Any

import onnx

HEADING = """\
# Made by scripts/tabulate_onnx.py from the schemas of onnx {}. The first line below has the newest opset.
# operator | since opset | least and most inputs | least and most outputs | inputs | attributes | element types
# An input is named by its type variable; ? marks an optional one, and * a repeated one whose types may differ.
# An attribute has its AttributeType's code, and ! if it is required. Element types are TensorProto's codes."""


def codes_of(types: list[str]) -> str:
    names = [each[len("tensor("):-1].upper() for each in types if each.startswith("tensor(")]
    return ",".join(map(str, sorted(onnx.TensorProto.DataType.Value(name) for name in names)))


def row_of(schema: Any) -> str:
    option = onnx.defs.OpSchema.FormalParameterOption
    variables, inputs = {}, []
    for each in schema.inputs:
        variable = each.type_str.removeprefix("tensor(").removesuffix(")")
        variables[variable] = codes_of(list(each.types))
        mixed = each.option == option.Variadic and not each.is_homogeneous
        inputs.append(variable + ("?" if each.option == option.Optional else "*" if mixed else ""))
    attributes = [f"{name}={int(each.type)}{'!' * each.required}" for name, each in sorted(schema.attributes.items())]
    return "|".join([schema.name, str(schema.since_version), f"{schema.min_input} {schema.max_input}",
                     f"{schema.min_output} {schema.max_output}", " ".join(inputs), " ".join(attributes),
                     " ".join(f"{variable}={codes}" for variable, codes in variables.items())])


def main() -> None:
    print(HEADING.format(onnx.__version__))
    print(onnx.defs.onnx_opset_version())
    schemas = [each for each in onnx.defs.get_all_schemas_with_history() if each.domain == ""]
    for schema in sorted(schemas, key=lambda each: (each.name, each.since_version)):
        print(row_of(schema))


if __name__ == "__main__":
    main()
