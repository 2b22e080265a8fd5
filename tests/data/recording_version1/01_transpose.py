class M(torch.nn.Module):
    def forward(self, x):
        # No stacktrace found for following nodes
        linear = self.linear(x);  x = None
        tanh = linear.tanh();  linear = None
        return tanh
        