#place = loc("kernel.py":4:2)
module attributes {my.target = "toy"} {
  my.func public @kernel(%p: !my.ptr<f32>, %n: i32) {
    %zero = arith.constant 0 : i32
    %a:2 = my.split %p, %n {parts = 2 : i32} : !my.ptr<f32> -> (tensor<4xf32>, tensor<4xf32>) loc(#place)
    %s = "my.fold"(%a#0) <{note = "100% {odd}"}> ({
    ^bb0(%u: f32, %v: f32):
      %w = arith.addf %u, %v : f32
      my.yield %w : f32
    }) : (tensor<4xf32>) -> f32
    cf.br ^bb1(%zero : i32)
  ^bb1(%i: i32):
    %go = arith.cmpi slt, %i, %n : i32
    cf.cond_br %go, ^bb2, ^bb3
  ^bb2:
    %next = arith.addi %i, %n : i32
    my.store %s, %p[%i] : f32
    cf.br ^bb1(%next : i32)
  ^bb3:
    my.return
  }
}
