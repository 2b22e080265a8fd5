from torch.nn import *
class Repro(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer('_tensor_constant0', tensor([1., 2., 3.]))

    
    
    def forward(self, a_1, b_1):
        _tensor_constant0 = self._tensor_constant0
        lift_fresh_copy = torch.ops.aten.lift_fresh_copy.default(_tensor_constant0);  _tensor_constant0 = None
        mul = torch.ops.aten.mul.Tensor(b_1, lift_fresh_copy);  b_1 = lift_fresh_copy = None
        add = torch.ops.aten.add.Tensor(a_1, mul);  a_1 = mul = None
        max_1 = torch.ops.aten.max.dim(add, 0);  add = None
        getitem = max_1[0]
        getitem_1 = max_1[1];  max_1 = None
        return (getitem, getitem_1)
        
def load_args(reader):
    buf0 = reader.storage(None, 24)
    reader.tensor(buf0, (2, 3), is_leaf=True)  # a_1
    buf1 = reader.storage(None, 12)
    reader.tensor(buf1, (3,), is_leaf=True)  # b_1
load_args._version = 0
mod = Repro()
if __name__ == '__main__':
    from torch._dynamo.repro.after_aot import run_repro
    with torch.no_grad():
        run_repro(mod, load_args, accuracy=False, command='run', save_dir=None, tracing_mode='real', check_str=None)
        # To run it separately, do 
        # mod, args = run_repro(mod, load_args, accuracy=False, command='get_args', save_dir=None, tracing_mode='real', check_str=None)
        # mod(*args)