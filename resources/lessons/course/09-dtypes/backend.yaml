- func: aten::add.Tensor
  type_alias:
    T0: [Half, Float]
  type_constraint:
  - {self: T0, other: T0, __ret_0: T0}
- func: aten::mul.Tensor
  type_alias:
    T0: [Half, Float]
    T1: [Half, Float]
    T2: [Half, Float]
  type_constraint:
  - {self: T0, other: T1, __ret_0: T2}
- func: aten::sigmoid
  type_alias:
    T0: [Float]
  type_constraint:
  - {self: T0, __ret_0: T0}
