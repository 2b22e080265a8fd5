# What PyTorch 2.10's CPU kernels accept and return. scripts/probe_dtypes.py remakes this file.

- func: aten::_adaptive_avg_pool2d
  namespace: edge
  inherits: aten::_adaptive_avg_pool2d
  type_alias:
    T0: [Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::_log_softmax
  namespace: edge
  inherits: aten::_log_softmax
  type_alias:
    T0: [Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::_softmax
  namespace: edge
  inherits: aten::_softmax
  type_alias:
    T0: [Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::abs
  namespace: edge
  inherits: aten::abs
  type_alias:
    T0: [Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::acos
  namespace: edge
  inherits: aten::acos
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Float]
    T2: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2

- func: aten::acosh
  namespace: edge
  inherits: aten::acosh
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Float]
    T2: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2

- func: aten::add.Scalar
  namespace: edge
  inherits: aten::add.Scalar
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Bool, Long]
    T2: [Long, Float]
    T3: [Bool, Byte, Char, Short, Int, Long, Float]
    T4: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2
    - self: T3
      __ret_0: T4

- func: aten::add.Tensor
  namespace: edge
  inherits: aten::add.Tensor
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Long, Half, BFloat16, Float, Double]
    T2: [Bool, Byte, Char, Short, Int, Long]
    T3: [Int, Long, Half, BFloat16, Float, Double]
    T4: [Bool, Byte, Char, Short, Int]
    T5: [Bool]
    T6: [Byte, Short]
    T7: [Char, Short]
    T8: [Short]
    T9: [Half, Float]
    T10: [BFloat16, Float]
    T11: [Float]
    T12: [Double]
  type_constraint:
    - self: T0
      other: T0
      __ret_0: T0
    - self: T1
      other: T2
      __ret_0: T1
    - self: T3
      other: T4
      __ret_0: T3
    - self: T0
      other: T5
      __ret_0: T0
    - self: T5
      other: T0
      __ret_0: T0
    - self: T4
      other: T3
      __ret_0: T3
    - self: T2
      other: T1
      __ret_0: T1
    - self: T6
      other: T7
      __ret_0: T8
    - self: T7
      other: T6
      __ret_0: T8
    - self: T9
      other: T10
      __ret_0: T11
    - self: T10
      other: T9
      __ret_0: T11
    - self: T12
      other: T0
      __ret_0: T12
    - self: T0
      other: T12
      __ret_0: T12

- func: aten::addmm
  namespace: edge
  inherits: aten::addmm
  type_alias:
    T0: [Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      mat1: T0
      mat2: T0
      __ret_0: T0

- func: aten::alias_copy
  namespace: edge
  inherits: aten::alias_copy
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::amax
  namespace: edge
  inherits: aten::amax
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::amin
  namespace: edge
  inherits: aten::amin
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::argmax
  namespace: edge
  inherits: aten::argmax
  type_alias:
    T0: [Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Long]
  type_constraint:
    - self: T0
      __ret_0: T1

- func: aten::argmin
  namespace: edge
  inherits: aten::argmin
  type_alias:
    T0: [Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Long]
  type_constraint:
    - self: T0
      __ret_0: T1

- func: aten::asin
  namespace: edge
  inherits: aten::asin
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Float]
    T2: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2

- func: aten::asinh
  namespace: edge
  inherits: aten::asinh
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Float]
    T2: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2

- func: aten::atan
  namespace: edge
  inherits: aten::atan
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Float]
    T2: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2

- func: aten::atan2
  namespace: edge
  inherits: aten::atan2
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Float, Double]
    T2: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float]
    T3: [Bool, Byte, Char, Short, Int, Long]
    T4: [Bool, Byte, Char, Short, Int, Long, Float]
    T5: [Bool, Byte, Char, Short, Int, Long, Float]
    T6: [Float]
    T7: [Half, Float]
    T8: [BFloat16, Float]
  type_constraint:
    - self: T0
      other: T0
      __ret_0: T0
    - self: T1
      other: T2
      __ret_0: T1
    - self: T0
      other: T3
      __ret_0: T0
    - self: T3
      other: T0
      __ret_0: T0
    - self: T2
      other: T1
      __ret_0: T1
    - self: T4
      other: T5
      __ret_0: T6
    - self: T7
      other: T8
      __ret_0: T6
    - self: T8
      other: T7
      __ret_0: T6

- func: aten::atanh
  namespace: edge
  inherits: aten::atanh
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Float]
    T2: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2

- func: aten::avg_pool2d
  namespace: edge
  inherits: aten::avg_pool2d
  type_alias:
    T0: [Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::bitwise_and.Tensor
  namespace: edge
  inherits: aten::bitwise_and.Tensor
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long]
    T1: [Int, Long]
    T2: [Bool, Byte, Char, Short, Int]
    T3: [Bool]
    T4: [Byte, Short]
    T5: [Char, Short]
    T6: [Short]
  type_constraint:
    - self: T0
      other: T0
      __ret_0: T0
    - self: T1
      other: T2
      __ret_0: T1
    - self: T0
      other: T3
      __ret_0: T0
    - self: T3
      other: T0
      __ret_0: T0
    - self: T2
      other: T1
      __ret_0: T1
    - self: T4
      other: T5
      __ret_0: T6
    - self: T5
      other: T4
      __ret_0: T6

- func: aten::bitwise_not
  namespace: edge
  inherits: aten::bitwise_not
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::bitwise_or.Tensor
  namespace: edge
  inherits: aten::bitwise_or.Tensor
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long]
    T1: [Int, Long]
    T2: [Bool, Byte, Char, Short, Int]
    T3: [Bool]
    T4: [Byte, Short]
    T5: [Char, Short]
    T6: [Short]
  type_constraint:
    - self: T0
      other: T0
      __ret_0: T0
    - self: T1
      other: T2
      __ret_0: T1
    - self: T0
      other: T3
      __ret_0: T0
    - self: T3
      other: T0
      __ret_0: T0
    - self: T2
      other: T1
      __ret_0: T1
    - self: T4
      other: T5
      __ret_0: T6
    - self: T5
      other: T4
      __ret_0: T6

- func: aten::bitwise_xor.Tensor
  namespace: edge
  inherits: aten::bitwise_xor.Tensor
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long]
    T1: [Int, Long]
    T2: [Bool, Byte, Char, Short, Int]
    T3: [Bool]
    T4: [Byte, Short]
    T5: [Char, Short]
    T6: [Short]
  type_constraint:
    - self: T0
      other: T0
      __ret_0: T0
    - self: T1
      other: T2
      __ret_0: T1
    - self: T0
      other: T3
      __ret_0: T0
    - self: T3
      other: T0
      __ret_0: T0
    - self: T2
      other: T1
      __ret_0: T1
    - self: T4
      other: T5
      __ret_0: T6
    - self: T5
      other: T4
      __ret_0: T6

- func: aten::bmm
  namespace: edge
  inherits: aten::bmm
  type_alias:
    T0: [Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      mat2: T0
      __ret_0: T0

- func: aten::ceil
  namespace: edge
  inherits: aten::ceil
  type_alias:
    T0: [Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::clamp
  namespace: edge
  inherits: aten::clamp
  type_alias:
    T0: [Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Bool, Long]
    T2: [Long, Float]
    T3: [Bool, Byte, Char, Short, Int, Long, Float]
    T4: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2
    - self: T3
      __ret_0: T4

- func: aten::clone
  namespace: edge
  inherits: aten::clone
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::constant_pad_nd
  namespace: edge
  inherits: aten::constant_pad_nd
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::convolution
  namespace: edge
  inherits: aten::convolution
  type_alias:
    T0: [Byte, Char, Short, Int, Long, Half, BFloat16, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T2: [Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T3: [Float]
  type_constraint:
    - input: T0
      weight: T0
      bias: T1
      __ret_0: T0
    - input: T2
      weight: T2
      bias: T3
      __ret_0: T2

- func: aten::cos
  namespace: edge
  inherits: aten::cos
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Float]
    T2: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2

- func: aten::cosh
  namespace: edge
  inherits: aten::cosh
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Float]
    T2: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2

- func: aten::div.Scalar
  namespace: edge
  inherits: aten::div.Scalar
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Float]
    T2: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2

- func: aten::div.Tensor
  namespace: edge
  inherits: aten::div.Tensor
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Float, Double]
    T2: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float]
    T3: [Bool, Byte, Char, Short, Int, Long]
    T4: [Bool, Byte, Char, Short, Int, Long, Float]
    T5: [Bool, Byte, Char, Short, Int, Long, Float]
    T6: [Float]
    T7: [Half, Float]
    T8: [BFloat16, Float]
  type_constraint:
    - self: T0
      other: T0
      __ret_0: T0
    - self: T1
      other: T2
      __ret_0: T1
    - self: T0
      other: T3
      __ret_0: T0
    - self: T3
      other: T0
      __ret_0: T0
    - self: T2
      other: T1
      __ret_0: T1
    - self: T4
      other: T5
      __ret_0: T6
    - self: T7
      other: T8
      __ret_0: T6
    - self: T8
      other: T7
      __ret_0: T6

- func: aten::elu
  namespace: edge
  inherits: aten::elu
  type_alias:
    T0: [Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::embedding
  namespace: edge
  inherits: aten::embedding
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Int, Long]
  type_constraint:
    - weight: T0
      indices: T1
      __ret_0: T0

- func: aten::eq.Scalar
  namespace: edge
  inherits: aten::eq.Scalar
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Bool]
  type_constraint:
    - self: T0
      __ret_0: T1

- func: aten::eq.Tensor
  namespace: edge
  inherits: aten::eq.Tensor
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T2: [Bool]
  type_constraint:
    - self: T0
      other: T1
      __ret_0: T2

- func: aten::erf
  namespace: edge
  inherits: aten::erf
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Float]
    T2: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2

- func: aten::exp
  namespace: edge
  inherits: aten::exp
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Float]
    T2: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2

- func: aten::expand_copy
  namespace: edge
  inherits: aten::expand_copy
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::expm1
  namespace: edge
  inherits: aten::expm1
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Float]
    T2: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2

- func: aten::floor
  namespace: edge
  inherits: aten::floor
  type_alias:
    T0: [Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::floor_divide
  namespace: edge
  inherits: aten::floor_divide
  type_alias:
    T0: [Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Long, Half, BFloat16, Float, Double]
    T2: [Bool, Byte, Char, Short, Int, Long]
    T3: [Int, Long, Half, BFloat16, Float, Double]
    T4: [Bool, Byte, Char, Short, Int]
    T5: [Bool]
    T6: [Byte, Short]
    T7: [Char, Short]
    T8: [Short]
    T9: [Half, Float]
    T10: [BFloat16, Float]
    T11: [Float]
    T12: [Double]
    T13: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      other: T0
      __ret_0: T0
    - self: T1
      other: T2
      __ret_0: T1
    - self: T3
      other: T4
      __ret_0: T3
    - self: T0
      other: T5
      __ret_0: T0
    - self: T5
      other: T0
      __ret_0: T0
    - self: T4
      other: T3
      __ret_0: T3
    - self: T2
      other: T1
      __ret_0: T1
    - self: T6
      other: T7
      __ret_0: T8
    - self: T7
      other: T6
      __ret_0: T8
    - self: T9
      other: T10
      __ret_0: T11
    - self: T10
      other: T9
      __ret_0: T11
    - self: T12
      other: T13
      __ret_0: T12
    - self: T13
      other: T12
      __ret_0: T12

- func: aten::fmod.Tensor
  namespace: edge
  inherits: aten::fmod.Tensor
  type_alias:
    T0: [Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Long, Half, BFloat16, Float, Double]
    T2: [Bool, Byte, Char, Short, Int, Long]
    T3: [Int, Long, Half, BFloat16, Float, Double]
    T4: [Bool, Byte, Char, Short, Int]
    T5: [Bool]
    T6: [Byte, Short]
    T7: [Char, Short]
    T8: [Short]
    T9: [Half, Float]
    T10: [BFloat16, Float]
    T11: [Float]
    T12: [Double]
    T13: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      other: T0
      __ret_0: T0
    - self: T1
      other: T2
      __ret_0: T1
    - self: T3
      other: T4
      __ret_0: T3
    - self: T0
      other: T5
      __ret_0: T0
    - self: T5
      other: T0
      __ret_0: T0
    - self: T4
      other: T3
      __ret_0: T3
    - self: T2
      other: T1
      __ret_0: T1
    - self: T6
      other: T7
      __ret_0: T8
    - self: T7
      other: T6
      __ret_0: T8
    - self: T9
      other: T10
      __ret_0: T11
    - self: T10
      other: T9
      __ret_0: T11
    - self: T12
      other: T13
      __ret_0: T12
    - self: T13
      other: T12
      __ret_0: T12

- func: aten::gather
  namespace: edge
  inherits: aten::gather
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Int, Long]
  type_constraint:
    - self: T0
      index: T1
      __ret_0: T0

- func: aten::ge.Scalar
  namespace: edge
  inherits: aten::ge.Scalar
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Bool]
  type_constraint:
    - self: T0
      __ret_0: T1

- func: aten::ge.Tensor
  namespace: edge
  inherits: aten::ge.Tensor
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T2: [Bool]
  type_constraint:
    - self: T0
      other: T1
      __ret_0: T2

- func: aten::gelu
  namespace: edge
  inherits: aten::gelu
  type_alias:
    T0: [Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::gt.Scalar
  namespace: edge
  inherits: aten::gt.Scalar
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Bool]
  type_constraint:
    - self: T0
      __ret_0: T1

- func: aten::gt.Tensor
  namespace: edge
  inherits: aten::gt.Tensor
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T2: [Bool]
  type_constraint:
    - self: T0
      other: T1
      __ret_0: T2

- func: aten::hardtanh
  namespace: edge
  inherits: aten::hardtanh
  type_alias:
    T0: [Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::index_select
  namespace: edge
  inherits: aten::index_select
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Int, Long]
  type_constraint:
    - self: T0
      index: T1
      __ret_0: T0

- func: aten::isinf
  namespace: edge
  inherits: aten::isinf
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Bool]
  type_constraint:
    - self: T0
      __ret_0: T1

- func: aten::isnan
  namespace: edge
  inherits: aten::isnan
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Bool]
  type_constraint:
    - self: T0
      __ret_0: T1

- func: aten::le.Scalar
  namespace: edge
  inherits: aten::le.Scalar
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Bool]
  type_constraint:
    - self: T0
      __ret_0: T1

- func: aten::le.Tensor
  namespace: edge
  inherits: aten::le.Tensor
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T2: [Bool]
  type_constraint:
    - self: T0
      other: T1
      __ret_0: T2

- func: aten::leaky_relu
  namespace: edge
  inherits: aten::leaky_relu
  type_alias:
    T0: [Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::linear
  namespace: edge
  inherits: aten::linear
  type_alias:
    T0: [Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - input: T0
      weight: T0
      bias: T0
      __ret_0: T0

- func: aten::log
  namespace: edge
  inherits: aten::log
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Float]
    T2: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2

- func: aten::log10
  namespace: edge
  inherits: aten::log10
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Float]
    T2: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2

- func: aten::log1p
  namespace: edge
  inherits: aten::log1p
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Float]
    T2: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2

- func: aten::log2
  namespace: edge
  inherits: aten::log2
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Float]
    T2: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2

- func: aten::logical_and
  namespace: edge
  inherits: aten::logical_and
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T2: [Bool]
  type_constraint:
    - self: T0
      other: T1
      __ret_0: T2

- func: aten::logical_not
  namespace: edge
  inherits: aten::logical_not
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Bool]
  type_constraint:
    - self: T0
      __ret_0: T1

- func: aten::logical_or
  namespace: edge
  inherits: aten::logical_or
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T2: [Bool]
  type_constraint:
    - self: T0
      other: T1
      __ret_0: T2

- func: aten::logical_xor
  namespace: edge
  inherits: aten::logical_xor
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T2: [Bool]
  type_constraint:
    - self: T0
      other: T1
      __ret_0: T2

- func: aten::lt.Scalar
  namespace: edge
  inherits: aten::lt.Scalar
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Bool]
  type_constraint:
    - self: T0
      __ret_0: T1

- func: aten::lt.Tensor
  namespace: edge
  inherits: aten::lt.Tensor
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T2: [Bool]
  type_constraint:
    - self: T0
      other: T1
      __ret_0: T2

- func: aten::masked_fill.Scalar
  namespace: edge
  inherits: aten::masked_fill.Scalar
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Bool]
  type_constraint:
    - self: T0
      mask: T1
      __ret_0: T0

- func: aten::max.dim
  namespace: edge
  inherits: aten::max.dim
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Long]
  type_constraint:
    - self: T0
      values: T0
      indices: T1

- func: aten::max_pool2d_with_indices
  namespace: edge
  inherits: aten::max_pool2d_with_indices
  type_alias:
    T0: [Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Long]
  type_constraint:
    - self: T0
      __ret_0: T0
      __ret_1: T1

- func: aten::maximum
  namespace: edge
  inherits: aten::maximum
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Long, Half, BFloat16, Float, Double]
    T2: [Bool, Byte, Char, Short, Int, Long]
    T3: [Int, Long, Half, BFloat16, Float, Double]
    T4: [Bool, Byte, Char, Short, Int]
    T5: [Bool]
    T6: [Byte, Short]
    T7: [Char, Short]
    T8: [Short]
    T9: [Half, Float]
    T10: [BFloat16, Float]
    T11: [Float]
    T12: [Double]
  type_constraint:
    - self: T0
      other: T0
      __ret_0: T0
    - self: T1
      other: T2
      __ret_0: T1
    - self: T3
      other: T4
      __ret_0: T3
    - self: T0
      other: T5
      __ret_0: T0
    - self: T5
      other: T0
      __ret_0: T0
    - self: T4
      other: T3
      __ret_0: T3
    - self: T2
      other: T1
      __ret_0: T1
    - self: T6
      other: T7
      __ret_0: T8
    - self: T7
      other: T6
      __ret_0: T8
    - self: T9
      other: T10
      __ret_0: T11
    - self: T10
      other: T9
      __ret_0: T11
    - self: T12
      other: T0
      __ret_0: T12
    - self: T0
      other: T12
      __ret_0: T12

- func: aten::min.dim
  namespace: edge
  inherits: aten::min.dim
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Long]
  type_constraint:
    - self: T0
      values: T0
      indices: T1

- func: aten::minimum
  namespace: edge
  inherits: aten::minimum
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Long, Half, BFloat16, Float, Double]
    T2: [Bool, Byte, Char, Short, Int, Long]
    T3: [Int, Long, Half, BFloat16, Float, Double]
    T4: [Bool, Byte, Char, Short, Int]
    T5: [Bool]
    T6: [Byte, Short]
    T7: [Char, Short]
    T8: [Short]
    T9: [Half, Float]
    T10: [BFloat16, Float]
    T11: [Float]
    T12: [Double]
  type_constraint:
    - self: T0
      other: T0
      __ret_0: T0
    - self: T1
      other: T2
      __ret_0: T1
    - self: T3
      other: T4
      __ret_0: T3
    - self: T0
      other: T5
      __ret_0: T0
    - self: T5
      other: T0
      __ret_0: T0
    - self: T4
      other: T3
      __ret_0: T3
    - self: T2
      other: T1
      __ret_0: T1
    - self: T6
      other: T7
      __ret_0: T8
    - self: T7
      other: T6
      __ret_0: T8
    - self: T9
      other: T10
      __ret_0: T11
    - self: T10
      other: T9
      __ret_0: T11
    - self: T12
      other: T0
      __ret_0: T12
    - self: T0
      other: T12
      __ret_0: T12

- func: aten::mm
  namespace: edge
  inherits: aten::mm
  type_alias:
    T0: [Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      mat2: T0
      __ret_0: T0

- func: aten::mul.Scalar
  namespace: edge
  inherits: aten::mul.Scalar
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Bool, Long]
    T2: [Long, Float]
    T3: [Bool, Byte, Char, Short, Int, Long, Float]
    T4: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2
    - self: T3
      __ret_0: T4

- func: aten::mul.Tensor
  namespace: edge
  inherits: aten::mul.Tensor
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Long, Half, BFloat16, Float, Double]
    T2: [Bool, Byte, Char, Short, Int, Long]
    T3: [Int, Long, Half, BFloat16, Float, Double]
    T4: [Bool, Byte, Char, Short, Int]
    T5: [Bool]
    T6: [Byte, Short]
    T7: [Char, Short]
    T8: [Short]
    T9: [Half, Float]
    T10: [BFloat16, Float]
    T11: [Float]
    T12: [Double]
  type_constraint:
    - self: T0
      other: T0
      __ret_0: T0
    - self: T1
      other: T2
      __ret_0: T1
    - self: T3
      other: T4
      __ret_0: T3
    - self: T0
      other: T5
      __ret_0: T0
    - self: T5
      other: T0
      __ret_0: T0
    - self: T4
      other: T3
      __ret_0: T3
    - self: T2
      other: T1
      __ret_0: T1
    - self: T6
      other: T7
      __ret_0: T8
    - self: T7
      other: T6
      __ret_0: T8
    - self: T9
      other: T10
      __ret_0: T11
    - self: T10
      other: T9
      __ret_0: T11
    - self: T12
      other: T0
      __ret_0: T12
    - self: T0
      other: T12
      __ret_0: T12

- func: aten::native_layer_norm
  namespace: edge
  inherits: aten::native_layer_norm
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Half, BFloat16, Float]
    T2: [Float]
  type_constraint:
    - input: T0
      weight: T0
      bias: T0
      __ret_0: T0
      __ret_1: T0
      __ret_2: T0
    - input: T1
      weight: T2
      bias: T2
      __ret_0: T1
      __ret_1: T2
      __ret_2: T2

- func: aten::ne.Scalar
  namespace: edge
  inherits: aten::ne.Scalar
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Bool]
  type_constraint:
    - self: T0
      __ret_0: T1

- func: aten::ne.Tensor
  namespace: edge
  inherits: aten::ne.Tensor
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T2: [Bool]
  type_constraint:
    - self: T0
      other: T1
      __ret_0: T2

- func: aten::neg
  namespace: edge
  inherits: aten::neg
  type_alias:
    T0: [Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::permute_copy
  namespace: edge
  inherits: aten::permute_copy
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::pow.Tensor_Scalar
  namespace: edge
  inherits: aten::pow.Tensor_Scalar
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Bool, Long]
    T2: [Long, Float]
    T3: [Bool, Byte, Char, Short, Int, Long, Float]
    T4: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2
    - self: T3
      __ret_0: T4

- func: aten::pow.Tensor_Tensor
  namespace: edge
  inherits: aten::pow.Tensor_Tensor
  type_alias:
    T0: [Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Long, Half, BFloat16, Float, Double]
    T2: [Bool, Byte, Char, Short, Int, Long]
    T3: [Int, Long, Half, BFloat16, Float, Double]
    T4: [Bool, Byte, Char, Short, Int]
    T5: [Bool]
    T6: [Byte, Short]
    T7: [Char, Short]
    T8: [Short]
    T9: [Half, Float]
    T10: [BFloat16, Float]
    T11: [Float]
    T12: [Double]
    T13: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      exponent: T0
      __ret_0: T0
    - self: T1
      exponent: T2
      __ret_0: T1
    - self: T3
      exponent: T4
      __ret_0: T3
    - self: T0
      exponent: T5
      __ret_0: T0
    - self: T5
      exponent: T0
      __ret_0: T0
    - self: T4
      exponent: T3
      __ret_0: T3
    - self: T2
      exponent: T1
      __ret_0: T1
    - self: T6
      exponent: T7
      __ret_0: T8
    - self: T7
      exponent: T6
      __ret_0: T8
    - self: T9
      exponent: T10
      __ret_0: T11
    - self: T10
      exponent: T9
      __ret_0: T11
    - self: T12
      exponent: T13
      __ret_0: T12
    - self: T13
      exponent: T12
      __ret_0: T12

- func: aten::reciprocal
  namespace: edge
  inherits: aten::reciprocal
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Float]
    T2: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2

- func: aten::relu
  namespace: edge
  inherits: aten::relu
  type_alias:
    T0: [Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::remainder.Tensor
  namespace: edge
  inherits: aten::remainder.Tensor
  type_alias:
    T0: [Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Long, Half, BFloat16, Float, Double]
    T2: [Bool, Byte, Char, Short, Int, Long]
    T3: [Int, Long, Half, BFloat16, Float, Double]
    T4: [Bool, Byte, Char, Short, Int]
    T5: [Bool]
    T6: [Byte, Short]
    T7: [Char, Short]
    T8: [Short]
    T9: [Half, Float]
    T10: [BFloat16, Float]
    T11: [Float]
    T12: [Double]
    T13: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      other: T0
      __ret_0: T0
    - self: T1
      other: T2
      __ret_0: T1
    - self: T3
      other: T4
      __ret_0: T3
    - self: T0
      other: T5
      __ret_0: T0
    - self: T5
      other: T0
      __ret_0: T0
    - self: T4
      other: T3
      __ret_0: T3
    - self: T2
      other: T1
      __ret_0: T1
    - self: T6
      other: T7
      __ret_0: T8
    - self: T7
      other: T6
      __ret_0: T8
    - self: T9
      other: T10
      __ret_0: T11
    - self: T10
      other: T9
      __ret_0: T11
    - self: T12
      other: T13
      __ret_0: T12
    - self: T13
      other: T12
      __ret_0: T12

- func: aten::repeat
  namespace: edge
  inherits: aten::repeat
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::round
  namespace: edge
  inherits: aten::round
  type_alias:
    T0: [Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::rsqrt
  namespace: edge
  inherits: aten::rsqrt
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Float]
    T2: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2

- func: aten::select_copy.int
  namespace: edge
  inherits: aten::select_copy.int
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::sigmoid
  namespace: edge
  inherits: aten::sigmoid
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Float]
    T2: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2

- func: aten::sign
  namespace: edge
  inherits: aten::sign
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::sin
  namespace: edge
  inherits: aten::sin
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Float]
    T2: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2

- func: aten::sinh
  namespace: edge
  inherits: aten::sinh
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Float]
    T2: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2

- func: aten::slice_copy.Tensor
  namespace: edge
  inherits: aten::slice_copy.Tensor
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::split_with_sizes_copy
  namespace: edge
  inherits: aten::split_with_sizes_copy
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::sqrt
  namespace: edge
  inherits: aten::sqrt
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Float]
    T2: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2

- func: aten::squeeze_copy.dim
  namespace: edge
  inherits: aten::squeeze_copy.dim
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::squeeze_copy.dims
  namespace: edge
  inherits: aten::squeeze_copy.dims
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::sub.Scalar
  namespace: edge
  inherits: aten::sub.Scalar
  type_alias:
    T0: [Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Byte, Char, Short, Int, Long, Float]
    T2: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2

- func: aten::sub.Tensor
  namespace: edge
  inherits: aten::sub.Tensor
  type_alias:
    T0: [Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T1: [Float, Double]
    T2: [Byte, Char, Short, Int, Long, Half, BFloat16, Float]
    T3: [Long, Half, BFloat16, Float, Double]
    T4: [Byte, Char, Short, Int, Long]
    T5: [Int, Long, Half, BFloat16, Float, Double]
    T6: [Byte, Char, Short, Int]
    T7: [Byte, Char, Short]
    T8: [Short, Int, Long, Half, BFloat16, Float, Double]
    T9: [Byte, Short]
    T10: [Char, Short]
    T11: [Short]
    T12: [Half, Float]
    T13: [BFloat16, Float]
    T14: [Float]
  type_constraint:
    - self: T0
      other: T0
      __ret_0: T0
    - self: T1
      other: T2
      __ret_0: T1
    - self: T3
      other: T4
      __ret_0: T3
    - self: T5
      other: T6
      __ret_0: T5
    - self: T7
      other: T8
      __ret_0: T8
    - self: T4
      other: T3
      __ret_0: T3
    - self: T2
      other: T1
      __ret_0: T1
    - self: T9
      other: T10
      __ret_0: T11
    - self: T10
      other: T9
      __ret_0: T11
    - self: T12
      other: T13
      __ret_0: T14
    - self: T13
      other: T12
      __ret_0: T14

- func: aten::t_copy
  namespace: edge
  inherits: aten::t_copy
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::tan
  namespace: edge
  inherits: aten::tan
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Float]
    T2: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2

- func: aten::tanh
  namespace: edge
  inherits: aten::tanh
  type_alias:
    T0: [Half, BFloat16, Float, Double]
    T1: [Bool, Byte, Char, Short, Int, Long, Float]
    T2: [Float]
  type_constraint:
    - self: T0
      __ret_0: T0
    - self: T1
      __ret_0: T2

- func: aten::transpose_copy.int
  namespace: edge
  inherits: aten::transpose_copy.int
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::tril
  namespace: edge
  inherits: aten::tril
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::trunc
  namespace: edge
  inherits: aten::trunc
  type_alias:
    T0: [Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::unsqueeze_copy
  namespace: edge
  inherits: aten::unsqueeze_copy
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::view_copy
  namespace: edge
  inherits: aten::view_copy
  type_alias:
    T0: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
  type_constraint:
    - self: T0
      __ret_0: T0

- func: aten::where.self
  namespace: edge
  inherits: aten::where.self
  type_alias:
    T0: [Bool, Byte]
    T1: [Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double]
    T2: [Long, Half, BFloat16, Float, Double]
    T3: [Bool, Byte, Char, Short, Int, Long]
    T4: [Int, Long, Half, BFloat16, Float, Double]
    T5: [Bool, Byte, Char, Short, Int]
    T6: [Bool]
    T7: [Byte, Short]
    T8: [Char, Short]
    T9: [Short]
    T10: [Half, Float]
    T11: [BFloat16, Float]
    T12: [Float]
    T13: [Double]
  type_constraint:
    - condition: T0
      self: T1
      other: T1
      __ret_0: T1
    - condition: T0
      self: T2
      other: T3
      __ret_0: T2
    - condition: T0
      self: T4
      other: T5
      __ret_0: T4
    - condition: T0
      self: T1
      other: T6
      __ret_0: T1
    - condition: T0
      self: T6
      other: T1
      __ret_0: T1
    - condition: T0
      self: T5
      other: T4
      __ret_0: T4
    - condition: T0
      self: T3
      other: T2
      __ret_0: T2
    - condition: T0
      self: T7
      other: T8
      __ret_0: T9
    - condition: T0
      self: T8
      other: T7
      __ret_0: T9
    - condition: T0
      self: T10
      other: T11
      __ret_0: T12
    - condition: T0
      self: T11
      other: T10
      __ret_0: T12
    - condition: T0
      self: T13
      other: T1
      __ret_0: T13
    - condition: T0
      self: T1
      other: T13
      __ret_0: T13
