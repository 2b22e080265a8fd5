func.func @main(%x: memref<8xf32>) -> memref<2x4xf32> {
  %roots = memref.alloc() : memref<8xf32>
  %rows = memref.expand_shape %roots [[0, 1]] output_shape [2, 4] : memref<8xf32> into memref<2x4xf32>
  %y = memref.alloc() : memref<2x4xf32>
  %one = memref.alloc() : memref<1xf32>
  affine.for %j = 0 to 2 {
    affine.for %k = 0 to 4 {
      %a = affine.load %x[%j * 4 + %k] : memref<8xf32>
      %t = math.tanh %a : f32
      affine.store %t, %one[0] : memref<1xf32>
      %b = affine.load %rows[%j, 0] : memref<2x4xf32>
      %c = affine.load %one[0] : memref<1xf32>
      %d = arith.subf %c, %b : f32
      affine.store %d, %y[%j, %k] : memref<2x4xf32>
    }
  }
  return %y : memref<2x4xf32>
}
